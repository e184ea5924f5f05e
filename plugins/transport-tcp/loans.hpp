// Lending a body spares its sender the copy into the socket, but makes it wait for word from the receiver.
#pragma once

#include <chrono>
#include <memory>
#include <utility>

#include "system.hpp"

namespace tessera::tcp {

// A process has one lender, made on first use. Bodies that go out while a link has it are copied.
class Loans {
 public:
  // `shortest` is the link's note of its round trip. That can only fall, so it is renewed only while it is too long.
  bool are_worth_it(Handle socket, std::chrono::microseconds& shortest, std::size_t bytes) {
    if (is_taken_ || bytes < kSmallest) return false;
    const auto longest = kWaitWithoutWire + std::chrono::microseconds(bytes / kBytesPerMicrosecondOfWait);
    if (shortest > longest) shortest = round_trip(socket).value_or(shortest);
    if (shortest > longest) return false;
    if (!lender_) lender_ = PageLender::open();
    return lender_ != nullptr;
  }

  // Null if there is none to be had.
  PageLender* take() { return lender_ && !std::exchange(is_taken_, true) ? lender_.get() : nullptr; }

  // One that has not finished still holds some of its body.
  void give_back(bool has_finished) {
    is_taken_ = false;
    if (!has_finished) lender_ = nullptr;
  }

 private:
  // Below this, a loan's system calls and its answer take longer than the copy.
  static constexpr std::size_t kSmallest = 192 << 10;
  // Copying so much takes about 10 µs. Where the wire and not the copy sets the pace, the wait then adds a few percent.
  static constexpr std::size_t kBytesPerMicrosecondOfWait = 64 << 10;
  static constexpr std::chrono::microseconds kWaitWithoutWire{10};

  std::unique_ptr<PageLender> lender_;
  bool is_taken_ = false;
};

}  // namespace tessera::tcp
