#include "manager/agent/heartbeat_relay.hpp"

#include <utility>

#include "manager/io/pipes.hpp"
#include "manager/protocol/job_messages.hpp"
#include "manager/protocol/link.hpp"

namespace tessera::manager {
namespace {

constexpr double kHeartbeatSeconds = 1;

class HeartbeatRelay {
 public:
  explicit HeartbeatRelay(EventLoop& loop) : link_(loop, standard_input_pipe(), standard_output_pipe()), timer_(loop) {
    link_.listen([this](Frame frame) { pass_on(std::move(frame)); }, [&loop](const std::string&) { loop.stop(); });
  }

 private:
  void pass_on(Frame frame) {
    if (frame.type == heartbeat_type_) timer_.start(kHeartbeatSeconds, [this, frame] { pass_on(frame); });
    link_.send(std::move(frame));
  }

  std::uint8_t heartbeat_type_ = frame_for_agent(Heartbeat{}).type;
  Link link_;
  Timer timer_;
};

}  // namespace

void relay_heartbeats(EventLoop& loop) {
  const HeartbeatRelay relay(loop);
  loop.run();
}

}  // namespace tessera::manager
