#include <exception>
#include <utility>

#include "core/log/log.hpp"
#include "manager/agent/agent.hpp"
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

int run_heartbeat_relay() {
  log::set_name("tessera-agent");
  try {
    EventLoop loop;
    const HeartbeatRelay relay(loop);
    loop.run();
    return 0;
  } catch (const std::exception& error) {
    log::error("{}", error.what());
    return 1;
  }
}

}  // namespace tessera::manager
