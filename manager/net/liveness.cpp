#include "manager/net/liveness.hpp"

#include <utility>

namespace tessera::manager {

// An idle connection may have been silent for one probe's interval when its outage begins.
LivenessCheck::LivenessCheck(EventLoop& loop, std::intptr_t socket, int timeout_seconds, std::function<void()> gone)
    : socket_(socket),
      allowed_silence_(timeout_seconds + probe_interval(timeout_seconds)),
      gone_(std::move(gone)),
      timer_(loop) {
  check();
}

void LivenessCheck::check() {
  const std::optional<TcpActivity> now = tcp_activity(socket_);
  if (!now) return;
  if (!last_ || now->received != last_->received) {
    silence_ = 0;
    awaits_last_answer_ = false;
  } else if (awaits_last_answer_) {
    return std::exchange(gone_, nullptr)();
  } else if (++silence_ > allowed_silence_) {
    awaits_last_answer_ = now->attempts != last_->attempts;
  }
  last_ = now;
  timer_.start(1, [this] { check(); });
}

}  // namespace tessera::manager
