#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "mpi/services/collectives/blocks.hpp"
#include "mpi/services/one_sided/messages/format.hpp"

namespace tessera::mpi::rma {

enum class Completion { local, remote };

// An origin's orders for one target. Small ones gather until a synchronisation sends them, or the batch is full.
class TargetQueue {
 public:
  explicit TargetQueue(PeerChannel channel_to) : channel_(channel_to) { channel_.notify(WindowNotice::hello); }

  // Returns a request for when the origin's buffers are free again: null if that is now, or if nobody `asks`.
  Ref<Request> add(const Place& place, const Access& access, bool asks);
  void add(ActiveMessage::Kind kind, LockType lock_type = LockType::shared);
  // For a shared lock. The flag is set when the batch is answered.
  void add_try_lock(bool& was_granted);

  // Whether the target has carried out everything.
  bool is_idle() {
    forget_answered();
    return batch_.orders.empty() && sent_.empty();
  }

  void send();
  // Complete when all that has been sent is carried out; it may be null if that is so already.
  Ref<Request> last_batch() const { return sent_.empty() ? nullptr : sent_.back().request; }
  // Waits for the batches sent so far, or only for those that use the origin's buffers. Throws if one was refused.
  void wait(Completion completion);

 private:
  struct Batch {
    std::vector<std::byte> orders;
    std::vector<Data> small_results;
    std::size_t reply_bytes = sizeof(Reply);
    // Only the last order can have these.
    std::vector<std::byte> large_layout;
    Data large_operand;
    Data large_result;
  };
  struct Sent {
    Ref<Request> request;
    bool uses_buffers;
  };

  static Task deliver(PeerChannel channel_to, Batch batch);

  void make_room(std::size_t order_bytes, std::size_t reply_bytes);
  void append(const Buffer& part);
  void forget_answered();

  PeerChannel channel_;
  Batch batch_;
  std::deque<Sent> sent_;
};

}  // namespace tessera::mpi::rma
