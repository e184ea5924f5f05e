// What a window's target reads from an origin: notices, batches of active messages, datatypes and bodies.
//
// Random bytes would seldom pass the first check, so the input may also ask for messages whose sizes agree.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>

#include "tests/mpi/one_sided/lone_target.hpp"

namespace tessera::mpi::rma {
namespace {

using testing::LoneTarget;
using Bytes = LoneTarget::Bytes;

template <class T>
void append(Bytes& bytes, const T& value) {
  const auto raw = std::as_bytes(std::span(&value, 1));
  bytes.insert(bytes.end(), raw.begin(), raw.end());
}

class Origin {
 public:
  Origin(FuzzedDataProvider& input, LoneTarget& target, std::int64_t base)
      : input_(input), target_(target), base_(base) {}

  void send_raw() {
    const auto tag = static_cast<Tag>(input_.ConsumeIntegralInRange(0, static_cast<int>(Tag::body)));
    const int source = input_.ConsumeBool() ? 0 : input_.ConsumeIntegralInRange(0, 1 << 30);
    target_.send(tag, input_.ConsumeBytes<std::byte>(input_.ConsumeIntegral<std::uint8_t>()), source);
  }

  void send_batch() {
    messages_.clear();
    bodies_.clear();
    reply_bytes_ = sizeof(Reply);
    for (int left = input_.ConsumeIntegralInRange(1, 3); left > 0; --left) add_message();

    Bytes first;
    append(first, BatchHeader{static_cast<std::uint32_t>(messages_.size()), static_cast<std::uint32_t>(reply_bytes_)});
    const bool is_inline = first.size() + messages_.size() <= kLargestInlineBatch;
    if (is_inline) first.insert(first.end(), messages_.begin(), messages_.end());
    target_.send(Tag::batch, first);
    if (!is_inline) target_.send(Tag::body, messages_);
    for (const Bytes& body : bodies_) target_.send(Tag::body, body);
    while (target_.receive(Tag::result) || target_.receive(Tag::reply)) {
    }
  }

 private:
  // Mostly small, often near the window's end, and sometimes anything.
  std::int64_t number() {
    const int choice = input_.ConsumeIntegral<std::uint8_t>();
    if (choice < 200) return choice % 50;
    if (choice < 220) return 200 - choice;
    if (choice < 250) return LoneTarget::kWindowBytes - input_.ConsumeIntegral<std::int8_t>();
    return input_.ConsumeIntegral<std::int64_t>();
  }

  void add_part(std::size_t bytes) {
    if (is_small(bytes)) {
      messages_.insert(messages_.end(), room_for(bytes), std::byte{0xa5});
    } else {
      bodies_.emplace_back(std::min<std::size_t>(bytes, 2 * LoneTarget::kWindowBytes), std::byte{0xa5});
    }
  }

  void add_message() {
    ActiveMessage message{static_cast<ActiveMessage::Kind>(input_.ConsumeIntegralInRange(0, 7)),
                          static_cast<LockType>(input_.ConsumeIntegralInRange(0, 2))};
    if (message.kind > ActiveMessage::Kind::conditional) {
      if (message.kind == ActiveMessage::Kind::try_lock) reply_bytes_ += room_for(1);
      return append(messages_, message);
    }
    message.operation = PredefinedOperation{input_.ConsumeIntegralInRange<std::uint8_t>(0, 15)};
    message.element = PredefinedType{input_.ConsumeIntegralInRange<std::uint8_t>(0, kPredefinedTypes)};
    message.layout_bytes = 8 * input_.ConsumeIntegralInRange<std::uint32_t>(0, 40);
    message.offset = static_cast<std::int64_t>(static_cast<std::uint64_t>(base_) + number());
    message.target_bytes = number();
    const auto any_size = [&] {
      return input_.PickValueInArray<std::uint64_t>({0, message.target_bytes, static_cast<std::uint64_t>(number())});
    };
    message.operand_bytes = any_size();
    message.result_bytes = any_size();

    append(messages_, message);
    for (std::uint32_t done = 0; done < message.layout_bytes; done += 8) append(messages_, number());
    add_part(message.operand_bytes);
    if (message.kind == ActiveMessage::Kind::conditional) add_part(message.target_bytes);
    reply_bytes_ += room_for(message.result_bytes);
  }

  FuzzedDataProvider& input_;
  LoneTarget& target_;
  std::int64_t base_;
  Bytes messages_;
  std::vector<Bytes> bodies_;
  std::size_t reply_bytes_ = 0;
};

}  // namespace
}  // namespace tessera::mpi::rma

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzedDataProvider input(data, size);
  const bool is_dynamic = input.ConsumeBool();
  tessera::testing::LoneTarget target(is_dynamic);
  tessera::mpi::rma::Origin origin(input, target, is_dynamic ? target.address() : 0);
  for (int left = 16; left > 0 && input.remaining_bytes() > 0; --left) {
    input.ConsumeIntegralInRange(0, 7) == 7 ? origin.send_raw() : origin.send_batch();
  }
  if (!target.are_margins_intact()) std::abort();
  return 0;
}
