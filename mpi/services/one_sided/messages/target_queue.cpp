#include "mpi/services/one_sided/messages/target_queue.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "mpi/base/error.hpp"
#include "mpi/engine/protocol/rdma.hpp"
#include "mpi/services/collectives/scratch.hpp"
#include "mpi/services/collectives/values.hpp"
#include "mpi/services/one_sided/attachments.hpp"
#include "mpi/services/one_sided/locks/node_locks.hpp"

namespace tessera::mpi::rma {
namespace {

// Past so many under way, small accesses coalesce instead.
constexpr std::size_t kMostSmallTransfers = 16;

ActiveMessage message_for(const Place& place, std::int64_t base, const Access& access, std::size_t layout_bytes) {
  ActiveMessage message{.kind = ActiveMessage::Kind::plain,
                        .layout_bytes = static_cast<std::uint32_t>(layout_bytes),
                        .offset = place.address - base,
                        .target_bytes = place.bytes,
                        .operand_bytes = access.operand.bytes,
                        .result_bytes = access.result.bytes};
  if (access.is_atomic()) {
    message.kind = access.expected != nullptr ? ActiveMessage::Kind::conditional : ActiveMessage::Kind::atomic;
    message.operation = access.operation->which();
    message.element = access.element->which();
  }
  return message;
}

[[noreturn]] void report_refusal(int target, const Reply& reply) {
  if (reply.refusal == Refusal::out_of_range) reject_range(target, reply.span);
  if (reply.refusal == Refusal::broken_lock) reject_broken_lock(target);
  fail(ErrorClass::intern, "rank {} has rejected a one-sided request as malformed, or as too large for its memory",
       target);
}

}  // namespace

// Until the lock is known to be granted, an access follows the request for it as a message, which needs no wait.
bool TargetQueue::lacks_lock() const {
  return batch_.asks_for_lock || !lock_request_->is_complete() || lock_request_->has_failed();
}

// RDMA spares a small access only the target's attention. That is nothing if the target will have a message anyway.
bool TargetQueue::suits_rdma(const Place& place, const Access& access, bool is_epoch_active) {
  if (part_.rdma_key.transport_tag == 0 || access.is_atomic() || place.layout != nullptr || lacks_lock()) return false;
  const bool is_put = access.operand.bytes > 0;
  if (!(is_put ? access.operand : access.result).is_contiguous()) return false;
  const Link& link = channel_.peer().connected_link();
  if (!link.can(is_put ? TESSERA_LINK_PUT : TESSERA_LINK_GET) || link.transport().tag != part_.rdma_key.transport_tag) {
    return false;
  }
  retire(transfers_);
  return !is_small(place.bytes) || (!is_epoch_active && !link.can(TESSERA_LINK_EMULATED_RDMA) && batch_.bytes.empty() &&
                                    transfers_.size() < kMostSmallTransfers);
}

Ref<Request> TargetQueue::add_rdma(const Place& place, const Access& access) {
  Ref<Request> request = transfer(place, access).request();
  transfers_.push_back({request, next_number_++});
  return request;
}

Task TargetQueue::transfer(Place place, Access access) {
  const bool is_put = access.operand.bytes > 0;
  RdmaRequest rdma(channel_.peer(), is_put ? RdmaRequest::Direction::put : RdmaRequest::Direction::get,
                   is_put ? access.operand : access.result, part_.rdma_key,
                   static_cast<std::uint64_t>(place.address - part_.memory.displacement));
  co_await rdma;
  if (!rdma.was_denied()) co_return;
  add(place, access, false);
  const Ref<Request> batch = send();
  co_await *batch;
}

void TargetQueue::make_room(std::size_t message_bytes, std::size_t reply_bytes) {
  if (std::max(batch_.bytes.size() + message_bytes, batch_.reply_bytes + reply_bytes) > kLargestBatch) send();
  if (batch_.bytes.empty()) {
    batch_.bytes.reserve(kLargestInlineBatch);
    batch_.bytes.resize(sizeof(BatchHeader));
  }
  batch_.reply_bytes += reply_bytes;
}

void TargetQueue::append(const Buffer& part) {
  if (!is_small(part.bytes)) return;
  const std::size_t end = batch_.bytes.size();
  batch_.bytes.resize(end + room_for(part.bytes));
  part.pack(0, batch_.bytes.data() + end, part.bytes);
}

void TargetQueue::add(ActiveMessage::Kind kind, LockType lock_type) {
  await(transfers_, next_number_);
  make_room(sizeof(ActiveMessage), 0);
  append(bytes_of(ActiveMessage{kind, lock_type}));
  if (kind == ActiveMessage::Kind::lock) batch_.asks_for_lock = true;
}

void TargetQueue::add_try_lock(std::uint8_t& was_granted) {
  make_room(sizeof(ActiveMessage), room_for(sizeof was_granted));
  append(bytes_of(ActiveMessage{ActiveMessage::Kind::try_lock}));
  batch_.small_results.emplace_back(bytes_of(was_granted));
}

Ref<Request> TargetQueue::add(const Place& place, const Access& access, bool wants_request) {
  std::vector<std::byte> layout;
  if (place.layout != nullptr) layout = static_cast<const TypeLayout*>(place.layout)->serialize();
  if (layout.size() > kLargestLayout) {
    fail(ErrorClass::type, "describing the target's datatype takes {} bytes, and the limit is {}; split the access",
         layout.size(), kLargestLayout);
  }
  const Buffer expected = Buffer::contiguous(access.expected, access.expected != nullptr ? place.bytes : 0);
  const Buffer& operand = access.operand;
  const Buffer& result = access.result;

  make_room(sizeof(ActiveMessage) + room_for(layout.size()) + room_for(operand.bytes) + room_for(expected.bytes),
            room_for(result.bytes));
  append(bytes_of(message_for(place, part_.memory.displacement, access, layout.size())));
  append(bytes_of(layout));
  append(operand);
  append(expected);

  const bool has_large_part = !is_small(std::max({layout.size(), operand.bytes, result.bytes}));
  if (!is_small(layout.size())) batch_.large_layout = std::move(layout);
  if (!is_small(operand.bytes)) batch_.large_operand = operand;
  if (!is_small(result.bytes)) batch_.large_result = result;
  if (room_for(result.bytes) > 0) batch_.small_results.emplace_back(result);

  if (!has_large_part && !(wants_request && result.bytes > 0)) return nullptr;
  const Ref<Request> request = send();
  return wants_request ? request : nullptr;
}

// All its messages start before it first suspends, and so keep their order with those of other batches.
Task TargetQueue::deliver(PeerChannel channel, Batch given) {
  Batch batch = std::move(given);  // A parameter's memory would last as long as the finished request.
  const BatchHeader header{static_cast<std::uint32_t>(batch.bytes.size() - sizeof header),
                           static_cast<std::uint32_t>(batch.reply_bytes)};
  std::memcpy(batch.bytes.data(), &header, sizeof header);
  const Scratch reply(batch.reply_bytes);
  coll::PendingMessages messages;
  if (batch.bytes.size() <= kLargestInlineBatch) {
    messages.add(channel.send(Tag::batch, bytes_of(batch.bytes)));
  } else {
    messages.add(channel.send(Tag::batch, bytes_of(header)));
    messages.add(channel.send(Tag::body, Buffer::contiguous(&batch.bytes[sizeof header], header.bytes)));
  }
  if (!batch.large_layout.empty()) messages.add(channel.send(Tag::body, bytes_of(batch.large_layout)));
  if (batch.large_operand.is_present()) messages.add(channel.send(Tag::body, batch.large_operand));
  if (batch.large_result.is_present()) messages.add(channel.receive(Tag::result, batch.large_result));

  const coll::PendingMessage arrival = channel.receive(Tag::reply, reply.part(0, batch.reply_bytes));
  const Status status = co_await arrival.request().settled();
  Reply head{Refusal::rejected};
  if (!arrival.request().has_failed() && status.bytes == batch.reply_bytes) {
    std::memcpy(&head, reply.data(), sizeof head);
  }
  // The target of a rejected batch takes no body and sends no result.
  if (head.refusal >= Refusal::rejected) messages.cancel();
  co_await messages.finish();
  arrival.request().throw_if_failed();
  if (head.refusal >= Refusal::rejected) report_refusal(channel.rank(), head);

  const std::byte* next = reply.data() + sizeof(Reply);
  for (const Data& result : batch.small_results) {
    result.unpack(0, next, result.bytes);
    next += room_for(result.bytes);
  }
  if (head.refusal != Refusal::none) report_refusal(channel.rank(), head);
}

Ref<Request> TargetQueue::send() {
  if (batch_.bytes.empty()) return latest_;
  const bool uses_buffers =
      !batch_.small_results.empty() || batch_.large_operand.is_present() || batch_.large_result.is_present();
  std::deque<Sent>& sent = uses_buffers ? using_buffers_ : others_;
  retire(sent);
  const bool asks_for_lock = batch_.asks_for_lock;
  latest_ = deliver(channel_, std::exchange(batch_, {})).request();
  if (asks_for_lock) lock_request_ = latest_;
  sent.push_back({latest_, next_number_++});
  return latest_;
}

void TargetQueue::retire(std::deque<Sent>& sent) {
  for (; !sent.empty() && sent.front().request->is_complete(); sent.pop_front()) {
    if (!failure_) failure_ = sent.front().request->failure();
  }
}

// Other threads may add and retire batches meanwhile.
void TargetQueue::await(std::deque<Sent>& sent, std::uint64_t end) {
  for (retire(sent); !sent.empty() && sent.front().number < end; retire(sent)) {
    const Ref<Request> oldest = sent.front().request;
    wait_until([&] { return oldest->is_complete(); });
  }
}

void TargetQueue::wait(Completion completion) {
  const std::uint64_t end = next_number_;
  await(transfers_, end);
  await(using_buffers_, end);
  if (completion == Completion::remote) await(others_, end);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (const std::exception_ptr loss = channel_.loss()) std::rethrow_exception(loss);
}

bool TargetQueue::is_idle() {
  retire(using_buffers_);
  retire(others_);
  retire(transfers_);
  return batch_.bytes.empty() && using_buffers_.empty() && others_.empty() && transfers_.empty() && !failure_;
}

}  // namespace tessera::mpi::rma
