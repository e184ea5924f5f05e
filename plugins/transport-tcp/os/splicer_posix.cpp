// vmsplice puts references to pages into a pipe, and splice moves them on to a socket. MSG_ZEROCOPY would need no pipe,
// but it copies after all when the receiver is on the same machine.
#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <ctime>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {
namespace {

// A larger one gains little, and all of a user's pipes share 64 MiB (pipe-user-pages-soft).
constexpr int kPipeBytes = 256 << 10;

// splice has no MSG_NOSIGNAL.
class NoBrokenPipeSignal {
 public:
  NoBrokenPipeSignal() {
    sigemptyset(&signal_);
    sigaddset(&signal_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signal_, &before_);
  }
  NoBrokenPipeSignal(const NoBrokenPipeSignal&) = delete;
  NoBrokenPipeSignal& operator=(const NoBrokenPipeSignal&) = delete;
  ~NoBrokenPipeSignal() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  void discard() const {
    const timespec at_once{};
    sigtimedwait(&signal_, nullptr, &at_once);
  }

 private:
  sigset_t signal_{};
  sigset_t before_{};
};

// splice gives the socket 64 KiB at a time, a little more than a packet holds. Each acknowledgement would flush the
// rest as a packet of its own.
class WholePacketsOnly {
 public:
  explicit WholePacketsOnly(Handle socket) : socket_(static_cast<int>(socket)) { cork(1); }
  WholePacketsOnly(const WholePacketsOnly&) = delete;
  WholePacketsOnly& operator=(const WholePacketsOnly&) = delete;
  ~WholePacketsOnly() { cork(0); }

 private:
  void cork(int is_on) const { setsockopt(socket_, IPPROTO_TCP, TCP_CORK, &is_on, sizeof is_on); }

  int socket_;
};

class PipeSplicer final : public Splicer {
 public:
  explicit PipeSplicer(std::array<int, 2> ends) : read_end_(ends[0]), write_end_(ends[1]) {}
  PipeSplicer(const PipeSplicer&) = delete;
  PipeSplicer& operator=(const PipeSplicer&) = delete;
  ~PipeSplicer() override {
    close(read_end_);
    close(write_end_);
  }

  IoResult transmit(Handle socket, std::span<const std::byte> head, std::span<const std::byte> body) override {
    const WholePacketsOnly corked(socket);
    const IoResult of_head = head.empty() ? IoResult{} : tcp::transmit(socket, head);
    if (of_head.bytes < head.size()) return of_head;
    IoResult sent = splice_body(socket, body);
    sent.bytes += of_head.bytes;
    return sent;
  }

 private:
  IoResult splice_body(Handle socket, std::span<const std::byte> body) {
    const NoBrokenPipeSignal quiet;
    std::size_t sent = 0;
    while (sent < body.size()) {
      const std::span<const std::byte> rest = body.subspan(sent);
      if (held_ == 0 && !fill(rest)) return sent > 0 ? IoResult{.bytes = sent} : tcp::transmit(socket, rest);
      const unsigned flags = SPLICE_F_NONBLOCK | (held_ < rest.size() ? SPLICE_F_MORE : 0U);
      const ssize_t moved = splice(read_end_, nullptr, static_cast<int>(socket), nullptr, held_, flags);
      if (moved < 0) {
        const int error = errno;
        if (error == EAGAIN || error == EINTR) break;
        is_forbidden_ = error == EPERM || error == ENOSYS || error == EINVAL;
        if (is_forbidden_) {
          held_ = 0;
          continue;
        }
        // A socket that has raised the signal in the middle of a call refuses the next one too.
        if (error == EPIPE) quiet.discard();
        return {.bytes = sent, .has_ended = true, .error = error};
      }
      held_ -= static_cast<std::size_t>(moved);
      sent += static_cast<std::size_t>(moved);
    }
    return {.bytes = sent};
  }

  // False for a device's memory, and in some containers.
  bool fill(std::span<const std::byte> bytes) {
    if (is_forbidden_) return false;
    const iovec pages{const_cast<std::byte*>(bytes.data()), bytes.size()};
    const ssize_t taken = vmsplice(write_end_, &pages, 1, SPLICE_F_NONBLOCK);
    if (taken > 0) held_ = static_cast<std::size_t>(taken);
    return taken > 0;
  }

  int read_end_;
  int write_end_;
  std::size_t held_ = 0;  // in the pipe, of the start of the body
  bool is_forbidden_ = false;
};

}  // namespace

std::unique_ptr<Splicer> Splicer::open() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return nullptr;
  auto splicer = std::make_unique<PipeSplicer>(ends);
  return fcntl(ends[1], F_SETPIPE_SZ, kPipeBytes) >= kPipeBytes ? std::move(splicer) : nullptr;
}

std::optional<std::chrono::microseconds> round_trip(Handle socket) {
  tcp_info info{};
  socklen_t length = sizeof info;
  if (getsockopt(static_cast<int>(socket), IPPROTO_TCP, TCP_INFO, &info, &length) != 0) return std::nullopt;
  return info.tcpi_min_rtt > 0 ? std::optional(std::chrono::microseconds(info.tcpi_min_rtt)) : std::nullopt;
}

}  // namespace tessera::tcp
