#pragma once

#include <string_view>

#include "core/log/log.hpp"

namespace tessera::manager {

// One line of the service's log, with the time. The event may quote untrusted text. Advice lines are left out.
void journal(log::Level level, std::string_view event);

}  // namespace tessera::manager
