#include "manager/agent/heartbeat_relay.hpp"

#include <utility>

#include "manager/cluster/messages.hpp"
#include "manager/io/pipes.hpp"
#include "manager/protocol/link.hpp"

namespace tessera::manager {
namespace {

constexpr double kHeartbeatSeconds = 1;

class HeartbeatRelay {
 public:
  explicit HeartbeatRelay(EventLoop& loop) : link_(loop, standard_input_pipe(), standard_output_pipe()), timer_(loop) {
    link_.listen([this](Frame frame) { link_.send(std::move(frame)); }, [&loop](const std::string&) { loop.stop(); });
    beat_later();
  }

 private:
  void beat_later() {
    timer_.start(kHeartbeatSeconds, [this] {
      link_.send(service::framed(service::kHeartbeat));
      beat_later();
    });
  }

  Link link_;
  Timer timer_;
};

}  // namespace

void relay_heartbeats(EventLoop& loop) {
  const HeartbeatRelay relay(loop);
  loop.run();
}

}  // namespace tessera::manager
