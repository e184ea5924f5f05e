#pragma once

#include <tessera/transport.h>

#include <cstdint>
#include <exception>
#include <vector>

#include "mpi/engine/protocol/frames.hpp"

namespace tessera::mpi {

class Receive;

// What waits for one peer: a send, a receive in its rendezvous, or a get or put that belongs to no message.
class PendingOperation {
 public:
  // The frames that name it. Each gives false or null if that frame is not due.
  virtual bool on_fin(Fin /*outcome*/) { return false; }
  virtual bool on_cts(const CtsFrame& /*cts*/) { return false; }
  virtual Receive* on_data() { return nullptr; }
  // Its get or put has ended.
  virtual void on_transfer_end(tessera_transfer_status status) = 0;
  // Its peer is lost. It leaves the table.
  virtual void fail(const std::exception_ptr& failure) = 0;

 protected:
  ~PendingOperation() = default;
};

// The operations that depend on one peer, and that only this peer can name.
class RequestTable {
 public:
  RequestId add(PendingOperation& operation) {
    if (first_free_ == slots_.size()) slots_.push_back({nullptr, 0, first_free_ + 1});
    const std::uint32_t index = first_free_;
    first_free_ = slots_[index].next_free;
    if (++generation_ == 0) ++generation_;
    slots_[index] = {&operation, generation_};
    ++size_;
    return RequestId{std::uint64_t{generation_} << 32 | index};
  }

  void remove(RequestId id) {
    slots_[index_of(id)] = {nullptr, 0, first_free_};
    first_free_ = index_of(id);
    if (--size_ > 0 || slots_.size() <= kKeptSlots) return;
    slots_ = std::vector<Slot>();
    first_free_ = 0;
  }

  PendingOperation* find(RequestId id) const {
    const bool is_there =
        index_of(id) < slots_.size() && slots_[index_of(id)].generation == static_cast<std::uint64_t>(id) >> 32;
    return is_there ? slots_[index_of(id)].operation : nullptr;
  }

  std::vector<PendingOperation*> all() const {
    std::vector<PendingOperation*> found;
    for (const Slot& slot : slots_) {
      if (slot.operation != nullptr) found.push_back(slot.operation);
    }
    return found;
  }

 private:
  static constexpr std::size_t kKeptSlots = 256;

  struct Slot {
    PendingOperation* operation;
    std::uint32_t generation;
    std::uint32_t next_free;
  };

  static std::uint32_t index_of(RequestId id) { return static_cast<std::uint32_t>(id); }

  std::vector<Slot> slots_;
  std::uint32_t first_free_ = 0;
  std::uint32_t size_ = 0;
  std::uint32_t generation_ = 0;
};

}  // namespace tessera::mpi
