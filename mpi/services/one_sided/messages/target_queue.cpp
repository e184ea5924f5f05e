#include "mpi/services/one_sided/messages/target_queue.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "mpi/services/collectives/scratch.hpp"
#include "mpi/services/collectives/values.hpp"
#include "mpi/services/one_sided/attachments.hpp"

namespace tessera::mpi::rma {
namespace {

ActiveMessage order_for(const Place& place, const Access& access, std::size_t layout_bytes) {
  ActiveMessage message{.kind = ActiveMessage::Kind::plain,
                        .layout_bytes = static_cast<std::uint32_t>(layout_bytes),
                        .address = place.address,
                        .target_bytes = place.bytes,
                        .operand_bytes = access.operand.bytes,
                        .result_bytes = access.result.bytes,
                        .span = place.span};
  if (access.is_atomic()) {
    message.kind = access.expected != nullptr ? ActiveMessage::Kind::conditional : ActiveMessage::Kind::atomic;
    message.operation = access.operation->which();
    message.element = access.element->which();
  }
  return message;
}

}  // namespace

void TargetQueue::make_room(std::size_t order_bytes, std::size_t reply_bytes) {
  if (std::max(batch_.orders.size() + order_bytes, batch_.reply_bytes + reply_bytes) > kLargestBatch) send();
  batch_.reply_bytes += reply_bytes;
}

void TargetQueue::append(const Buffer& part) {
  if (!is_small(part.bytes)) return;
  const std::size_t end = batch_.orders.size();
  batch_.orders.resize(end + room_for(part.bytes));
  part.pack(0, batch_.orders.data() + end, part.bytes);
}

void TargetQueue::add(ActiveMessage::Kind kind, LockType lock_type) {
  make_room(sizeof(ActiveMessage), 0);
  append(bytes_of(ActiveMessage{kind, lock_type}));
}

void TargetQueue::add_try_lock(bool& was_granted) {
  make_room(sizeof(ActiveMessage), room_for(sizeof was_granted));
  append(bytes_of(ActiveMessage{ActiveMessage::Kind::try_lock}));
  batch_.small_results.emplace_back(bytes_of(was_granted));
}

Ref<Request> TargetQueue::add(const Place& place, const Access& access, bool asks) {
  std::vector<std::byte> layout;
  if (place.layout != nullptr) layout = static_cast<const TypeLayout*>(place.layout)->serialize();
  const Buffer expected = Buffer::contiguous(access.expected, access.expected != nullptr ? place.bytes : 0);
  const Buffer& operand = access.operand;
  const Buffer& result = access.result;

  make_room(sizeof(ActiveMessage) + room_for(layout.size()) + room_for(operand.bytes) + room_for(expected.bytes),
            room_for(result.bytes));
  append(bytes_of(order_for(place, access, layout.size())));
  append(bytes_of(layout));
  append(operand);
  append(expected);

  const bool has_large_part = !is_small(std::max({layout.size(), operand.bytes, result.bytes}));
  if (!is_small(layout.size())) batch_.large_layout = std::move(layout);
  if (!is_small(operand.bytes)) batch_.large_operand = operand;
  if (!is_small(result.bytes)) batch_.large_result = result;
  if (room_for(result.bytes) > 0) batch_.small_results.emplace_back(result);
  if (!has_large_part && !(asks && result.bytes > 0)) return nullptr;
  send();
  return asks ? sent_.back().request : nullptr;
}

// All its messages start before it first suspends, and so keep their order with those of other batches.
Task TargetQueue::deliver(PeerChannel channel_to, Batch batch) {
  const Scratch reply(batch.reply_bytes);
  coll::PendingMessages messages;
  messages.add(channel_to.send(Tag::batch, bytes_of(batch.orders)));
  if (!batch.large_layout.empty()) messages.add(channel_to.send(Tag::body, bytes_of(batch.large_layout)));
  if (batch.large_operand.is_present()) messages.add(channel_to.send(Tag::body, batch.large_operand));
  if (batch.large_result.is_present()) messages.add(channel_to.receive(Tag::result, batch.large_result));
  messages.add(channel_to.receive(Tag::reply, reply.part(0, batch.reply_bytes)));
  co_await messages.finish();

  const std::byte* next = reply.data() + sizeof(Reply);
  for (const Data& result : batch.small_results) {
    result.unpack(0, next, result.bytes);
    next += room_for(result.bytes);
  }
  Reply head;
  std::memcpy(&head, reply.data(), sizeof head);
  if (head.refused.size > 0) reject_unattached(channel_to.rank(), head.refused);
}

void TargetQueue::send() {
  if (batch_.orders.empty()) return;
  forget_answered();
  const bool uses_buffers =
      !batch_.small_results.empty() || batch_.large_operand.is_present() || batch_.large_result.is_present();
  sent_.push_back({deliver(channel_, std::exchange(batch_, {})).request(), uses_buffers});
}

// A failure stays until a wait has reported it.
void TargetQueue::forget_answered() {
  while (!sent_.empty() && sent_.front().request->is_complete() && !sent_.front().request->has_failed()) {
    sent_.pop_front();
  }
}

// Other threads may add and wait meanwhile, so this works on a list of its own.
void TargetQueue::wait(Completion completion) {
  PooledVector<Ref<Request>> awaited;
  for (const Sent& sent : sent_) {
    if (completion == Completion::remote || sent.uses_buffers) awaited.push_back(sent.request);
  }
  for (const Ref<Request>& request : awaited) wait_until([&] { return request->is_complete(); });
  const auto failed = std::ranges::find_if(awaited, &Request::has_failed, &Ref<Request>::get);
  if (failed == awaited.end()) return forget_answered();
  std::erase_if(sent_, [](const Sent& sent) { return sent.request->is_complete(); });
  (*failed)->throw_if_failed();
}

}  // namespace tessera::mpi::rma
