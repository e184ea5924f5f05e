#include "mpi/services/one_sided/channel.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "mpi/services/collectives/scratch.hpp"
#include "mpi/services/collectives/values.hpp"
#include "mpi/services/one_sided/attachments.hpp"

namespace tessera::mpi::rma {
namespace {

Order order_for(const Place& place, const Access& access, std::size_t layout_bytes) {
  Order order{.kind = Order::Kind::plain,
              .layout_bytes = static_cast<std::uint32_t>(layout_bytes),
              .address = place.address,
              .target_bytes = place.bytes,
              .operand_bytes = access.operand.bytes,
              .result_bytes = access.result.bytes,
              .span = place.span};
  if (access.is_atomic()) {
    order.kind = access.expected != nullptr ? Order::Kind::conditional : Order::Kind::atomic;
    order.operation = access.operation->which();
    order.element = access.element->which();
  }
  return order;
}

}  // namespace

void Channel::make_room(std::size_t order_bytes, std::size_t answer_bytes) {
  if (std::max(batch_.orders.size() + order_bytes, batch_.answer_bytes + answer_bytes) > kLargestBatch) send();
  batch_.answer_bytes += answer_bytes;
}

void Channel::append(const Buffer& part) {
  if (!is_small(part.bytes)) return;
  const std::size_t end = batch_.orders.size();
  batch_.orders.resize(end + room_for(part.bytes));
  part.pack(0, batch_.orders.data() + end, part.bytes);
}

void Channel::add(Order::Kind kind, LockType lock_type) {
  make_room(sizeof(Order), 0);
  append(bytes_of(Order{kind, lock_type}));
}

void Channel::add_try_lock(bool& was_granted) {
  make_room(sizeof(Order), room_for(sizeof was_granted));
  append(bytes_of(Order{Order::Kind::try_lock}));
  batch_.small_results.emplace_back(bytes_of(was_granted));
}

Ref<Request> Channel::add(const Place& place, const Access& access, bool asks) {
  std::vector<std::byte> layout;
  if (place.layout != nullptr) layout = static_cast<const TypeLayout*>(place.layout)->serialize();
  const Buffer expected = Buffer::contiguous(access.expected, access.expected != nullptr ? place.bytes : 0);
  const Buffer& operand = access.operand;
  const Buffer& result = access.result;

  make_room(sizeof(Order) + room_for(layout.size()) + room_for(operand.bytes) + room_for(expected.bytes),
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
Task Channel::deliver(Wire wire, Batch batch) {
  const Scratch answer(batch.answer_bytes);
  coll::Transfers transfers;
  transfers.add(wire.send(Tag::batch, bytes_of(batch.orders)));
  if (!batch.large_layout.empty()) transfers.add(wire.send(Tag::body, bytes_of(batch.large_layout)));
  if (batch.large_operand.is_present()) transfers.add(wire.send(Tag::body, batch.large_operand));
  if (batch.large_result.is_present()) transfers.add(wire.receive(Tag::result, batch.large_result));
  transfers.add(wire.receive(Tag::answer, answer.part(0, batch.answer_bytes)));
  co_await transfers.finish();

  const std::byte* next = answer.data() + sizeof(Answer);
  for (const Data& result : batch.small_results) {
    result.unpack(0, next, result.bytes);
    next += room_for(result.bytes);
  }
  Answer head;
  std::memcpy(&head, answer.data(), sizeof head);
  if (head.refused.size > 0) reject_unattached(wire.rank(), head.refused);
}

void Channel::send() {
  if (batch_.orders.empty()) return;
  forget_answered();
  const bool uses_buffers =
      !batch_.small_results.empty() || batch_.large_operand.is_present() || batch_.large_result.is_present();
  sent_.push_back({deliver(wire_, std::exchange(batch_, {})).request(), uses_buffers});
}

// A failure stays until a wait has reported it.
void Channel::forget_answered() {
  while (!sent_.empty() && sent_.front().request->is_complete() && !sent_.front().request->has_failed()) {
    sent_.pop_front();
  }
}

// Other threads may add and wait meanwhile, so this works on a list of its own.
void Channel::wait(Completion completion) {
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
