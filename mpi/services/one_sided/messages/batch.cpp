#include "mpi/services/one_sided/messages/batch.hpp"

#include <algorithm>
#include <cstring>

#include "mpi/base/error.hpp"

namespace tessera::mpi::rma {
namespace {

using Kind = ActiveMessage::Kind;

bool is_valid_update(const ActiveMessage& message) {
  if (message.operation > PredefinedOperation::no_op) return false;
  if (static_cast<std::size_t>(message.element) >= kPredefinedTypes) return false;
  const Datatype& element = Datatype::predefined(message.element);
  const auto size = static_cast<std::uint64_t>(element.size());
  if (size == 0 || message.operand_bytes % size != 0) return false;
  if (message.kind == Kind::conditional && (message.layout_bytes != 0 || message.target_bytes != size)) return false;
  return message.operation >= PredefinedOperation::replace ||
         Operation::predefined(message.operation).kernel_for(element) != nullptr;
}

bool is_valid_access(const ActiveMessage& message) {
  const std::uint64_t bytes = message.target_bytes;
  if (bytes == 0 || bytes > static_cast<std::uint64_t>(kLargestOffset)) return false;
  if (message.layout_bytes > kLargestLayout || message.operand_bytes > bytes) return false;
  if (message.result_bytes != 0 && message.result_bytes != bytes) return false;
  if (message.kind != Kind::plain) return is_valid_update(message);
  return message.operand_bytes + message.result_bytes == bytes;
}

bool is_valid(const ActiveMessage& message) {
  if (message.kind <= Kind::conditional) return is_valid_access(message);
  return message.kind <= Kind::complete && message.lock_type <= LockType::exclusive;
}

}  // namespace

void require_well_formed(bool holds) {
  if (!holds) fail(ErrorClass::intern, "an origin has sent a malformed one-sided request");
}

ReceivedBatch::ReceivedBatch(std::span<const std::byte> first) : unread_(first) {
  BatchHeader header{};
  std::memcpy(&header, next_part(sizeof header).base, sizeof header);
  require_well_formed(header.bytes <= kLargestBatch && header.reply_bytes <= kLargestBatch &&
                      header.reply_bytes >= sizeof(Reply));
  if (sizeof header + header.bytes <= kLargestInlineBatch) {
    require_well_formed(unread_.size() == header.bytes);
  } else {
    require_well_formed(unread_.empty());
    missing_ = {body_.reserve(header.bytes), header.bytes};
    unread_ = {missing_.base, missing_.bytes};
  }
  unwritten_ = std::span(reply_.reserve(header.reply_bytes), header.reply_bytes).subspan(sizeof(Reply));
}

ActiveMessage ReceivedBatch::next_message() {
  ActiveMessage message{};
  std::memcpy(&message, next_part(sizeof message).base, sizeof message);
  require_well_formed(is_valid(message));
  return message;
}

Buffer ReceivedBatch::next_part(std::size_t bytes) {
  if (!is_small(bytes)) return {nullptr, bytes};
  require_well_formed(room_for(bytes) <= unread_.size());
  const Buffer part = Buffer::contiguous(unread_.data(), bytes);
  unread_ = unread_.subspan(room_for(bytes));
  return part;
}

// It is zeroed, so that neither its padding nor a refused access sends this process's old memory.
Buffer ReceivedBatch::next_result(std::size_t bytes) {
  if (!is_small(bytes)) return {nullptr, bytes};
  require_well_formed(room_for(bytes) <= unwritten_.size());
  const Buffer result{unwritten_.data(), bytes};
  std::ranges::fill(unwritten_.first(room_for(bytes)), std::byte{0});
  unwritten_ = unwritten_.subspan(room_for(bytes));
  return result;
}

void ReceivedBatch::refuse(Refusal refusal, Run span) {
  if (head_.refusal == Refusal::none) head_ = {refusal, span};
}

Buffer ReceivedBatch::finish_reply() {
  require_well_formed(unwritten_.empty());
  std::memcpy(reply_.data(), &head_, sizeof head_);
  return reply_.part(0, static_cast<std::size_t>(unwritten_.data() - reply_.data()));
}

}  // namespace tessera::mpi::rma
