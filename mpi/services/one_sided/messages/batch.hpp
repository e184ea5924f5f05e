#pragma once

#include <cstddef>
#include <span>

#include "mpi/services/collectives/scratch.hpp"
#include "mpi/services/one_sided/messages/format.hpp"

namespace tessera::mpi::rma {

// Throws ErrorClass::intern for what no origin would send.
void require_well_formed(bool holds);

// A batch at its target, and the reply to it. Each call checks what it reads, and that the reply has room.
class ReceivedBatch {
 public:
  // The batch's first message, which must outlive this.
  explicit ReceivedBatch(std::span<const std::byte> first);

  // Where the rest must be received first. It is empty if the batch came whole.
  Buffer missing_body() const { return missing_; }

  bool has_messages() const { return !unread_.empty(); }
  // Its enums and sizes are valid, and agree with each other. Its offset may be anything.
  ActiveMessage next_message();
  // For a part or a result that is not small, these two give only the size.
  Buffer next_part(std::size_t bytes);
  Buffer next_result(std::size_t bytes);

  void refuse(Refusal refusal, Run span = {});
  Buffer finish_reply();

 private:
  Scratch body_;
  Buffer missing_;
  std::span<const std::byte> unread_;
  Scratch reply_;
  std::span<std::byte> unwritten_;
  Reply head_;
};

}  // namespace tessera::mpi::rma
