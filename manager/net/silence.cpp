#include "manager/net/silence.hpp"

namespace tessera::manager {

int SilenceMeter::measure() {
  const std::optional<TcpActivity> now = tcp_activity(socket_);
  if (!now || !heard_ || now->received != heard_->received) {
    heard_ = now;
    seconds_ = 0;
  } else if (now->awaits_answer || now->attempts != heard_->attempts) {
    ++seconds_;
  }
  return seconds_;
}

}  // namespace tessera::manager
