#include "mpi/engine/loopback.hpp"

#include <cstring>
#include <vector>

#include "mpi/engine/progress.hpp"

namespace tessera::mpi {
namespace {

constexpr tessera_link_limits kLimits{.frame = 64 << 10, .eager = 64 << 10};
constexpr std::size_t kMostWaitingWords = 32 << 10;

// Frames wait for the ready queue, since their sender is in no state to hear an answer yet.
class Loopback final : public Runnable {
 public:
  explicit Loopback(Peer& self) : self_(self) {}

  void* reserve(std::size_t size) {
    if (!is_linked()) schedule(*this);
    const std::size_t start = waiting_.size();
    if (start > kMostWaitingWords) return nullptr;
    waiting_.resize(start + words_for(size));
    waiting_[start] = size;
    return &waiting_[start + 1];
  }

  void run() override {
    std::swap(waiting_, delivering_);
    for (std::size_t start = 0; start < delivering_.size(); start += words_for(delivering_[start])) {
      on_frame(opaque(self_), &delivering_[start + 1], delivering_[start]);
    }
    delivering_.clear();
    self_.on_writable();
  }

 private:
  static std::size_t words_for(std::size_t size) { return 1 + (size + 7) / 8; }

  Peer& self_;
  std::vector<std::uint64_t> waiting_;  // each frame follows a word that holds its size
  std::vector<std::uint64_t> delivering_;
};

const tessera_transport kCalls{
    .reserve = [](tessera_link* link, std::size_t size) { return reinterpret_cast<Loopback*>(link)->reserve(size); },
    .commit = [](tessera_link*, std::size_t) { return TESSERA_SENT; },
    .read =
        [](tessera_link*, void* local, std::uint64_t remote, std::size_t size, int) {
          std::memmove(local, &behind_token<std::byte>(remote), size);
          return 1;
        },
    .write =
        [](tessera_link*, const void* local, std::uint64_t remote, std::size_t size) {
          std::memmove(&behind_token<std::byte>(remote), local, size);
          return 1;
        },
};

}  // namespace

Route loopback_route(Peer& self) { return {&kCalls, reinterpret_cast<tessera_link*>(new Loopback(self)), kLimits}; }

}  // namespace tessera::mpi
