#pragma once

#include <memory>
#include <optional>

#include "manager/cluster/munge.hpp"
#include "manager/cluster/streams.hpp"
#include "manager/protocol/frame_stream.hpp"

// The frames between a controller and an agent that a program such as ssh has started. They begin on that program's
// pipes, encrypted, and move to a resumable TCP connection if either end can call the other.
namespace tessera::manager {

// Both throw std::runtime_error.
Task<std::unique_ptr<FrameStream>> open_agent_stream(Streams& streams, std::shared_ptr<Channel> pipes,
                                                     std::optional<Munge> munge);
Task<std::unique_ptr<FrameStream>> accept_agent_stream(Streams& streams, std::shared_ptr<Channel> pipes,
                                                       std::optional<Munge> munge);

}  // namespace tessera::manager
