#pragma once

#include <string>

#include "manager/cluster/client.hpp"
#include "manager/protocol/frame_stream.hpp"

namespace tessera::manager {

// The frames between a controller and an agent, as Data on the channel of a node that has started that agent. Managers
// thus hold no more than one piece of a frame at a time. A frame of messages.hpp goes to the manager itself.
class Tunnel final : public FrameStream {
 public:
  explicit Tunnel(Contact node) : node_(std::move(node)) {}

  Task<Frame> receive() override;
  Task<> send(Frame frame) override;
  void close() override { node_.channel->close(); }

 private:
  Task<std::string> take(std::size_t size);

  Contact node_;
  std::string arrived_;
};

}  // namespace tessera::manager
