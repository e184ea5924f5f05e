#include "mpi/services/one_sided/messages/server.hpp"

#include <array>
#include <utility>

#include "mpi/base/error.hpp"
#include "mpi/engine/progress/background_thread.hpp"
#include "mpi/services/collectives/values.hpp"
#include "mpi/services/one_sided/locks/update_guard.hpp"

namespace tessera::mpi::rma {
namespace {

// An atomic access is staged in temporary memory. It is larger than its target only if its datatype overlaps itself,
// which the standard forbids.
constexpr std::int64_t kMostOverlap = std::int64_t{1} << 20;

// A receive that has failed without meeting a message would do so again.
bool is_last(const Request& receive) { return receive.has_failed() && receive.status.source == kAnySource; }

Task receive_body(PeerChannel channel, Buffer room) {
  const Status status = co_await channel.receive(Tag::body, room);
  require_well_formed(status.bytes == room.bytes);
}

Task discard_body(PeerChannel channel) {
  const coll::PendingMessage body = channel.receive(Tag::body, Buffer());
  co_await body.request().settled();
}

// Answers the batch that has failed, and all later ones, so that their origin does not wait for ever.
Task reject_batches(PeerChannel channel) {
  static constexpr Reply kRejection{Refusal::rejected};
  for (;;) {
    co_await channel.send(Tag::reply, bytes_of(kRejection));
    const coll::PendingMessage next = channel.receive(Tag::batch, Buffer());
    co_await next.request().settled();
    if (is_last(next.request())) co_return;
  }
}

}  // namespace

Server::Server(const Communicator& communicator, const Part& own, const Attachments* attachments, LockServer& locks)
    : communicator_(communicator), own_(own), attachments_(attachments), locks_(locks) {
  const AnyThreadScope scope;
  listener_ = listen().request();
}

bool Server::has_completed(int rank) const {
  const auto found = origins_.find(rank);
  return (found != origins_.end() && (found->second.completions > 0 || found->second.failure)) ||
         PeerChannel(communicator_, rank).loss();
}

void Server::take_completion(int rank) {
  Origin& origin = origins_[rank];
  if (origin.completions == 0) {
    std::rethrow_exception(origin.failure ? origin.failure : PeerChannel(communicator_, rank).loss());
  }
  --origin.completions;
}

Task Server::listen() {
  for (WindowNotice notice{};;) {
    const coll::PendingMessage arrival = PeerChannel(communicator_, kAnySource).receive(Tag::notice, bytes_of(notice));
    const Status status = co_await arrival.request().settled();
    if (is_last(arrival.request())) co_return;
    if (arrival.request().has_failed() || status.bytes != sizeof notice) continue;
    if (status.source < 0 || status.source >= communicator_.size()) continue;

    if (notice == WindowNotice::lock_changed) locks_.resume_waiting();
    if (notice == WindowNotice::complete) ++origins_[status.source].completions;
    if (notice != WindowNotice::hello) continue;
    Origin& origin = origins_[status.source];
    if (!origin.task) origin.task = serve(PeerChannel(communicator_, status.source), origin).request();
  }
}

Task Server::serve(PeerChannel channel, Origin& origin) {
  try {
    co_await serve_batches(channel, origin);
  } catch (const std::exception&) {
    origin.failure = std::current_exception();
  }
  unlock_for(origin);
  if (!channel.loss()) co_await reject_batches(channel);
}

Task Server::serve_batches(PeerChannel channel, Origin& origin) {
  std::array<std::byte, kLargestInlineBatch> first;
  for (;;) {
    const Status status = co_await channel.receive(Tag::batch, bytes_of(first));
    ReceivedBatch batch({first.data(), status.bytes});
    if (batch.missing_body().bytes > 0) {
      const BackgroundThread::Work work;
      co_await receive_body(channel, batch.missing_body());
    }
    while (batch.has_messages()) {
      const ActiveMessage message = batch.next_message();
      if (message.kind <= ActiveMessage::Kind::conditional) {
        co_await access(channel, origin, message, batch);
      } else if (message.kind == ActiveMessage::Kind::lock) {
        co_await lock_for(origin, message.lock_type, batch);
      } else {
        synchronize(origin, message.kind, batch);
      }
    }
    const BackgroundThread::Work work;
    co_await channel.send(Tag::reply, batch.finish_reply());
  }
}

Task Server::lock_for(Origin& origin, LockType type, ReceivedBatch& batch) {
  require_well_formed(!origin.held && !origin.lacks_lock);
  try {
    co_await locks_.acquire(type);
    origin.held = type;
  } catch (const Error&) {
    origin.lacks_lock = true;
    batch.refuse(Refusal::broken_lock);
  }
}

void Server::synchronize(Origin& origin, ActiveMessage::Kind kind, ReceivedBatch& batch) {
  const bool has_asked = origin.held || origin.lacks_lock;
  if (kind == ActiveMessage::Kind::try_lock) {
    require_well_formed(!has_asked);
    const Buffer was_granted = batch.next_result(1);
    if (locks_.try_shared()) origin.held = LockType::shared;
    *was_granted.base = std::byte{origin.held.has_value()};
  } else if (kind == ActiveMessage::Kind::unlock) {
    require_well_formed(has_asked);
    unlock_for(origin);
  } else {
    ++origin.completions;
  }
}

void Server::unlock_for(Origin& origin) {
  origin.lacks_lock = false;
  if (origin.held) locks_.release(*std::exchange(origin.held, std::nullopt));
}

// The one place where an origin's offset becomes an address. Gives nothing if it has refused the access.
std::optional<Buffer> Server::locate(const ActiveMessage& message, const ReceivedLayout& layout,
                                     ReceivedBatch& batch) const {
  const auto bytes = static_cast<std::int64_t>(message.target_bytes);
  const std::optional<Run> relative = layout.layout ? layout.span_of(bytes) : Run{0, bytes};
  if (!relative || message.offset < -kLargestOffset || message.offset > kLargestOffset) {
    batch.refuse(Refusal::out_of_range, {message.offset, bytes});
    return std::nullopt;
  }
  const Place place{message.offset,
                    message.target_bytes,
                    layout.layout.get(),
                    {message.offset + relative->displacement, relative->size}};
  const bool is_inside =
      attachments_ != nullptr ? attachments_->cover(place) : contains({0, own_.memory.size}, place.span);
  if (!is_inside || (message.kind != ActiveMessage::Kind::plain && bytes > place.span.size + kMostOverlap)) {
    batch.refuse(Refusal::out_of_range, place.span);
    return std::nullopt;
  }
  return place.shifted_by(own_.memory.displacement);
}

// A refused access still takes its body, and sends an empty result, so that origin and target stay in step.
Task Server::access(PeerChannel channel, const Origin& origin, ActiveMessage message, ReceivedBatch& batch) {
  const BackgroundThread::Work work;
  ReceivedLayout layout;
  if (message.layout_bytes > 0) {
    Scratch memory;
    Buffer serialized = batch.next_part(message.layout_bytes);
    if (!is_small(serialized.bytes)) {
      serialized.base = memory.reserve(serialized.bytes);
      co_await receive_body(channel, serialized);
    }
    layout = ReceivedLayout::deserialize({serialized.base, serialized.bytes});
  }
  Access access{batch.next_part(message.operand_bytes), batch.next_result(message.result_bytes)};
  if (message.kind == ActiveMessage::Kind::conditional) access.expected = batch.next_part(message.target_bytes).base;
  if (origin.lacks_lock) batch.refuse(Refusal::broken_lock);
  std::optional<Buffer> target = origin.lacks_lock ? std::nullopt : locate(message, layout, batch);

  // A large put or get needs no copy.
  const bool is_plain = message.kind == ActiveMessage::Kind::plain;
  const bool has_large_operand = !is_small(message.operand_bytes);
  const bool has_large_result = !is_small(message.result_bytes);
  Scratch operand_memory;
  Scratch result_memory;
  if (has_large_operand && !target) {
    co_await discard_body(channel);
  } else if (has_large_operand && is_plain) {
    co_await receive_body(channel, *target);
  } else if (has_large_operand) {
    access.operand.base = operand_memory.reserve(message.operand_bytes);
    co_await receive_body(channel, access.operand);
    target = locate(message, layout, batch);  // The memory may have been detached meanwhile.
  }

  if (target && !is_plain) {
    if (has_large_result) access.result.base = result_memory.reserve(message.result_bytes);
    if (!apply(message, access, *target, batch)) target.reset();
  } else if (target && has_large_result) {
    access.result = *target;
  } else if (target && !has_large_operand) {
    message.operand_bytes > 0 ? copy(access.operand, *target) : copy(*target, access.result);
  }
  if (!has_large_result) co_return;
  if (!target) access.result = Buffer();
  co_await channel.send(Tag::result, access.result);
}

bool Server::apply(const ActiveMessage& message, Access access, const Buffer& target, ReceivedBatch& batch) const {
  access.operation = &Operation::predefined(message.operation);
  access.element = &Datatype::predefined(message.element);
  try {
    const UpdateGuard guard(*own_.control, communicator_);
    update(access, target);
    return true;
  } catch (const Error&) {
    batch.refuse(Refusal::broken_lock);
    return false;
  }
}

}  // namespace tessera::mpi::rma
