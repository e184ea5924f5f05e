#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <climits>
#include <tessera/posix_thread.hpp>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {
namespace {

// A rank that is in MPI takes its callers sooner than this.
constexpr int kGraceMs = 20;

class Guard final : public BacklogGuard {
 public:
  Guard(const std::vector<Handle>& listeners, std::function<bool()> accept) : accept_(std::move(accept)) {
    for (const Handle listener : listeners) watched_.push_back({static_cast<int>(listener), POLLIN, 0});
    if (stop_ >= 0) thread_ = posix::start_service_thread("accept", [this] { run(); });
  }
  ~Guard() override {
    eventfd_write(stop_, 1);
    if (thread_.joinable()) thread_.join();
    close(stop_);
  }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

 private:
  bool wait(nfds_t count, int timeout_ms) {
    return poll(watched_.data(), count, timeout_ms) > 0 && watched_.front().revents == 0;
  }
  bool has_caller(int timeout_ms) { return wait(watched_.size(), timeout_ms); }

  void run() {
    while (watched_.front().revents == 0) {
      if (!has_caller(-1)) continue;
      wait(1, kGraceMs);
      while (has_caller(0) && accept_() && has_caller(kGraceMs)) {
      }
    }
  }

  std::function<bool()> accept_;
  int stop_ = eventfd(0, EFD_CLOEXEC);
  std::vector<pollfd> watched_{{stop_, POLLIN, 0}};
  std::thread thread_;
};

}  // namespace

// The system cuts it down to net.core.somaxconn.
int longest_backlog() { return INT_MAX; }

std::unique_ptr<BacklogGuard> BacklogGuard::start(const std::vector<Handle>& listeners, std::function<bool()> accept) {
  return std::make_unique<Guard>(listeners, std::move(accept));
}

}  // namespace tessera::tcp
