#pragma once

#include "manager/io/event_loop.hpp"

namespace tessera::manager {

// What the agent's program does when it is given kHeartbeatsArgument. Returns when stdin ends.
void relay_heartbeats(EventLoop& loop);

}  // namespace tessera::manager
