// Credit bounds what a receiver must hold of messages that it has not asked for.
//
// Half of its budget is shared out evenly, so that a first send need not wait. A sender that has spent its credit asks
// for more, and the receiver grants from the other half, or refuses. Credit goes back as messages are received. Every
// amount travels in a frame, so the two sides need not have the same budget or job size.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace tessera::mpi {

// What an eager message occupies at its receiver: its data, its record and its place in an index.
constexpr std::int64_t credit_for(std::size_t payload_bytes) { return static_cast<std::int64_t>(payload_bytes) + 224; }

// One for each engine.
struct CreditPool {
  CreditPool() = default;
  CreditPool(std::int64_t budget, int ranks) : share(budget / 2 / ranks), size(budget / 2), free(size) {}

  std::int64_t share = 0;
  std::int64_t size = 0;
  std::int64_t free = 0;
};

// What we may still send to one peer.
class SendCredit {
 public:
  explicit SendCredit(const CreditPool& pool) : left_(pool.share), may_ever_ask_(pool.size > 0) {}

  bool covers(std::size_t payload_bytes) const { return left_ >= credit_for(payload_bytes); }
  void spend(std::size_t payload_bytes) { left_ -= credit_for(payload_bytes); }
  // With any word from the peer, which may have room again by then.
  void earn(std::uint64_t credit) {
    left_ = std::min(left_ + static_cast<std::int64_t>(std::min<std::uint64_t>(credit, kMost)), kMost);
    was_refused_ = false;
  }

  // Until the answer nothing is covered, so that no later message overtakes the one that waits.
  bool is_asking() const { return left_ < -kSetAside / 2; }
  bool begin_asking() {
    if (was_refused_ || !may_ever_ask_) return false;
    left_ -= kSetAside;
    return true;
  }
  void end_asking(std::uint64_t granted) {
    if (is_asking()) left_ += kSetAside;
    earn(granted);
    was_refused_ = granted == 0;
  }

 private:
  static constexpr std::int64_t kSetAside = std::int64_t{1} << 62;
  static constexpr std::int64_t kMost = std::int64_t{1} << 40;  // whatever a peer says

  std::int64_t left_;
  bool may_ever_ask_;
  bool was_refused_ = false;
};

// What one peer may send to us.
class ReceiveCredit {
 public:
  explicit ReceiveCredit(CreditPool& pool) : pool_(pool), refund_step_(pool.share / 4) {}

  // Returns whether enough has gathered to be worth a frame.
  bool note_received(std::size_t payload_bytes) { return (owed_ += credit_for(payload_bytes)) >= refund_step_; }

  // A peer keeps its grant while the pool has plenty, which spares a steady sender the asking.
  std::int64_t take_refund() {
    if (granted_ > 0 && pool_.free < pool_.size / 2) owed_ -= take_back(owed_);
    return std::exchange(owed_, 0);
  }

  // Enough for that message, or 0. Grants double up to a limit, which bounds what a peer can hold without using it.
  std::int64_t grant(std::size_t payload_bytes) {
    constexpr std::int64_t kLargestStep = 1 << 20;
    const std::int64_t needed = credit_for(payload_bytes);
    if (needed > pool_.free) return 0;
    const std::int64_t amount = std::clamp(std::min(pool_.share + granted_, kLargestStep), needed, pool_.free);
    change_grant(amount);
    return amount;
  }

  // For a peer that has gone.
  void write_off() { take_back(granted_); }

 private:
  std::int64_t take_back(std::int64_t most) {
    const std::int64_t amount = std::min(most, granted_);
    change_grant(-amount);
    return amount;
  }
  void change_grant(std::int64_t by) {
    granted_ += by;
    pool_.free -= by;
    refund_step_ = (pool_.share + granted_) / 4;
  }

  CreditPool& pool_;
  std::int64_t owed_ = 0;
  std::int64_t granted_ = 0;
  std::int64_t refund_step_;
};

}  // namespace tessera::mpi
