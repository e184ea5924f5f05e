// A zero-copy send spares the sender the copy into the socket, but makes it wait for the receiver's receipt.
#pragma once

#include <chrono>
#include <memory>
#include <utility>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {

// A process has one splicer, made on first use. Bodies that go out while a link has it are copied.
class ZeroCopy {
 public:
  // `shortest` caches the link's shortest round trip. That can only fall, so it is read again only while it is too
  // long.
  bool pays(Handle socket, std::chrono::microseconds& shortest, std::size_t bytes) {
    if (is_taken_ || bytes < kSmallest) return false;
    const auto longest = kWaitWithoutWire + std::chrono::microseconds(bytes / kBytesPerMicrosecondOfWait);
    if (shortest > longest) shortest = round_trip(socket).value_or(shortest);
    if (shortest > longest) return false;
    if (!splicer_) splicer_ = Splicer::open();
    return splicer_ != nullptr;
  }

  // Only after `pays` has said so.
  Splicer* take() {
    is_taken_ = true;
    return splicer_.get();
  }

  // An unfinished splicer still holds part of its body, so it cannot be used again.
  void give_back(bool has_finished) {
    is_taken_ = false;
    if (!has_finished) splicer_ = nullptr;
  }

 private:
  // Below this, the system calls and the receipt take longer than the copy.
  static constexpr std::size_t kSmallest = 192 << 10;
  // Copying so much takes about 10 µs. Where the wire and not the copy sets the pace, the wait then adds a few percent.
  static constexpr std::size_t kBytesPerMicrosecondOfWait = 64 << 10;
  static constexpr std::chrono::microseconds kWaitWithoutWire{10};

  std::unique_ptr<Splicer> splicer_;
  bool is_taken_ = false;
};

}  // namespace tessera::tcp
