// The active messages by which an origin has a target do what it cannot do itself.
//
//   origin:  notice(hello), once    a batch, then its bodies
//   target:                                  any large result, then one reply for the batch
//
// A target handles each origin's messages one after another. So a lock, a put and an unlock can share one batch.
#pragma once

#include <cstddef>
#include <cstdint>

#include "mpi/objects/operation.hpp"
#include "mpi/services/one_sided/locks/control.hpp"

namespace tessera::mpi::rma {

enum class Tag : int { notice, batch, body, result, reply, post, never };

enum class WindowNotice : std::uint8_t {
  hello,         // batches will follow
  lock_changed,  // a rank of the node has released the epoch lock, or has found it broken
  complete,      // MPI_Win_complete, when no batch is under way that it could overtake
};

struct BatchHeader {
  std::uint32_t bytes;  // of the active messages that follow
  std::uint32_t reply_bytes;
};

// An access is followed by its layout, its operand and its expected value. One that is not small comes as a body.
struct ActiveMessage {
  enum class Kind : std::uint8_t { plain, atomic, conditional, lock, try_lock, unlock, complete };

  Kind kind;
  LockType lock_type;
  PredefinedOperation operation;
  PredefinedType element;
  std::uint32_t layout_bytes;
  std::int64_t offset;  // from the start of the target's part; in a dynamic window, from address 0
  std::uint64_t target_bytes;
  std::uint64_t operand_bytes;
  std::uint64_t result_bytes;
};

enum class Refusal : std::uint64_t {
  none,
  out_of_range,  // an access was left out
  broken_lock,   // the accesses that needed the lock were left out
  rejected,      // the target makes no sense of a batch, or has no memory for it, and serves this origin no more
};

// Unless the batch was rejected, its small results follow.
struct Reply {
  Refusal refusal = Refusal::none;  // the first in the batch
  Run span;                         // of the access that was out of range
};

inline constexpr std::size_t kLargestBatch = std::size_t{32} << 10;
// A target keeps this much for each origin. A longer batch sends its header alone, and the rest as a body.
inline constexpr std::size_t kLargestInlineBatch = 1024;
inline constexpr std::size_t kLargestLayout = std::size_t{1} << 30;

constexpr bool is_small(std::size_t bytes) { return bytes <= kLargestBatch / 4; }
// What a part takes up in a batch or a reply.
constexpr std::size_t room_for(std::size_t bytes) { return is_small(bytes) ? (bytes + 7) / 8 * 8 : 0; }

}  // namespace tessera::mpi::rma
