// What an origin and a target say to each other when the origin cannot do the work itself.
//
//   origin:  notice(hello), once    batch of orders, then its bodies
//   target:                                  any large result, then one answer for the batch
//
// A target carries out each origin's orders one after another. So a lock, a put and an unlock can share one message.
#pragma once

#include <cstddef>
#include <cstdint>

#include "mpi/engine/protocol/receive.hpp"
#include "mpi/engine/protocol/send.hpp"
#include "mpi/objects/communicator.hpp"
#include "mpi/services/collectives/team.hpp"
#include "mpi/services/one_sided/access.hpp"
#include "mpi/services/one_sided/control.hpp"

namespace tessera::mpi::rma {

enum class Tag : int { notice, batch, body, result, reply, post };

enum class WindowNotice : std::uint8_t {
  hello,     // batches will follow
  released,  // a rank of the node has released the epoch lock
  complete,  // MPI_Win_complete, when no order is under way that it could overtake
};

// An access is followed by its layout, its operand and its expected value. One that is too large comes as a body.
struct ActiveMessage {
  enum class Kind : std::uint8_t { plain, atomic, conditional, lock, try_lock, unlock, complete };

  Kind kind;
  LockType lock_type;
  PredefinedOperation operation;
  PredefinedType element;
  std::uint32_t layout_bytes;
  std::int64_t address;
  std::uint64_t target_bytes;
  std::uint64_t operand_bytes;
  std::uint64_t result_bytes;
  Run span;
};

// The batch's small results follow.
struct Reply {
  Run refused;  // the first access to memory that is not attached; empty if there was none
};

inline constexpr std::size_t kLargestBatch = std::size_t{32} << 10;

constexpr bool is_small(std::size_t bytes) { return bytes <= kLargestBatch / 4; }
// What a part takes up in a batch or an answer.
constexpr std::size_t room_for(std::size_t bytes) { return is_small(bytes) ? (bytes + 7) / 8 * 8 : 0; }

// The messages to and from one rank of a window.
class PeerChannel {
 public:
  PeerChannel(const Communicator& communicator, int rank) : communicator_(&communicator), rank_(rank) {}

  int rank() const { return rank_; }

  coll::PendingMessage send(Tag tag, const Buffer& data) const {
    return coll::PendingMessage(start_send(communicator_->peer(rank_),
                                           communicator_->to(rank_, static_cast<int>(tag), Traffic::one_sided), data));
  }
  coll::PendingMessage receive(Tag tag, const Buffer& data) const {
    return coll::PendingMessage(
        new Receive(communicator_->from(rank_, static_cast<int>(tag), Traffic::one_sided), data));
  }

  // These do not wait.
  void signal(Tag tag) const { detach(&send(tag, Buffer()).request()); }
  void notify(WindowNotice notice) const {
    static constexpr WindowNotice kNotices[] = {WindowNotice::hello, WindowNotice::released, WindowNotice::complete};
    detach(&send(Tag::notice, Buffer::contiguous(&kNotices[static_cast<int>(notice)], sizeof notice)).request());
  }

 private:
  const Communicator* communicator_;
  int rank_;
};

}  // namespace tessera::mpi::rma
