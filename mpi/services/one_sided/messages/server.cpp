#include "mpi/services/one_sided/messages/server.hpp"

#include <cstring>
#include <mutex>
#include <utility>

#include "mpi/base/error.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/engine/progress/background_thread.hpp"
#include "mpi/services/collectives/scratch.hpp"
#include "mpi/services/collectives/values.hpp"

namespace tessera::mpi::rma {

// Reads a batch and writes its answer.
class Server::Batch {
 public:
  Buffer room() const { return orders_.part(0, kLargestBatch); }
  void open(std::size_t bytes) {
    read_ = 0;
    end_ = bytes;
    written_ = sizeof(Reply);
    head_ = {};
  }

  bool has_orders() const { return read_ < end_; }
  ActiveMessage next_order() {
    ActiveMessage message{};
    std::memcpy(&message, next_part(sizeof message).base, sizeof message);
    return message;
  }
  // These two are for small parts.
  Buffer next_part(std::size_t bytes) {
    return {orders_.data() + std::exchange(read_, read_ + room_for(bytes)), bytes};
  }
  Buffer next_result(std::size_t bytes) {
    std::memset(reply_.data() + written_, 0, room_for(bytes));
    return {reply_.data() + std::exchange(written_, written_ + room_for(bytes)), bytes};
  }

  void refuse(Run span) {
    if (head_.refused.size == 0) head_.refused = span;
  }
  Buffer reply() const {
    std::memcpy(reply_.data(), &head_, sizeof head_);
    return reply_.part(0, written_);
  }

 private:
  Scratch orders_{kLargestBatch};
  Scratch reply_{kLargestBatch};
  std::size_t read_ = 0;
  std::size_t end_ = 0;
  std::size_t written_ = 0;
  Reply head_;
};

Server::Server(const Communicator& communicator, Control& control, const Attachments* attachments)
    : communicator_(communicator), control_(control), attachments_(attachments) {
  const AnyThreadScope scope;
  Task listener = listen();
  tasks_.push_back(std::move(listener));
}

Task Server::listen() {
  const PeerChannel anyone(communicator_, kAnySource);
  for (WindowNotice notice{};;) {
    const Status status = co_await anyone.receive(Tag::notice, bytes_of(notice));
    if (notice == WindowNotice::hello) tasks_.push_back(serve(PeerChannel(communicator_, status.source)));
    if (notice == WindowNotice::released) admit_waiting();
    if (notice == WindowNotice::complete) ++completions_;
  }
}

Task Server::serve(PeerChannel origin) {
  try {
    for (Batch batch;;) {
      const Status status = co_await origin.receive(Tag::batch, batch.room());
      for (batch.open(status.bytes); batch.has_orders();) {
        const ActiveMessage message = batch.next_order();
        if (message.kind == ActiveMessage::Kind::lock) {
          co_await acquire(message.lock_type);
        } else if (message.kind == ActiveMessage::Kind::try_lock) {
          *batch.next_result(sizeof(bool)).base = std::byte{control_.epoch_lock.try_shared()};
        } else if (message.kind == ActiveMessage::Kind::unlock) {
          control_.epoch_lock.release(message.lock_type);
          admit_waiting();
        } else if (message.kind == ActiveMessage::Kind::complete) {
          ++completions_;
        } else {
          co_await carry_out(origin, message, batch);
        }
      }
      const BackgroundThread::Work work;
      co_await origin.send(Tag::reply, batch.reply());
    }
  } catch (const std::exception& failure) {
    // No call of this rank could return it, and the origin would wait for ever.
    abort_job(1, fmt::format("rank {} cannot serve a one-sided access: {}", job().rank, failure.what()));
  }
}

// The flag is raised before the lock is looked at again, and a releaser looks at the flag afterwards.
Task Server::acquire(LockType type) {
  const EpochLock::Ticket ticket = control_.epoch_lock.ask(type);
  if (control_.epoch_lock.is_granted(ticket)) co_return;
  const Ref<Signal> granted = make_ref<Signal>();
  waiting_.push_back({ticket, granted});
  control_.has_waiting_tickets = true;
  admit_waiting();
  co_await *granted;
}

void Server::admit_waiting() {
  if (waiting_.empty()) return;
  std::erase_if(waiting_, [this](const Waiting& waiting) {
    if (!control_.epoch_lock.is_granted(waiting.ticket)) return false;
    waiting.granted->complete();
    return true;
  });
  if (waiting_.empty()) control_.has_waiting_tickets = false;
}

Task Server::carry_out(PeerChannel origin, ActiveMessage message, Batch& batch) {
  const BackgroundThread::Work work;
  Ref<const TypeLayout> layout;
  if (message.layout_bytes > 0) {
    Scratch memory;
    Buffer serialized = batch.next_part(message.layout_bytes);
    if (!is_small(serialized.bytes)) {
      serialized.base = memory.reserve(serialized.bytes);
      co_await origin.receive(Tag::body, serialized);
    }
    layout = TypeLayout::deserialize({serialized.base, serialized.bytes});
  }
  const Place place{message.address, message.target_bytes, layout.get(), message.span};
  const Buffer target = place.shifted_by(0);
  const bool is_allowed = attachments_ == nullptr || attachments_->cover(place);
  if (!is_allowed) batch.refuse(message.span);

  // A large put or get needs no copy.
  const bool is_direct = message.kind == ActiveMessage::Kind::plain && is_allowed;
  Scratch operand_memory;
  Scratch result_memory;
  Access access{batch.next_part(message.operand_bytes), batch.next_result(message.result_bytes)};
  const bool has_large_operand = !is_small(message.operand_bytes);
  const bool has_large_result = !is_small(message.result_bytes);
  if (has_large_operand) {
    access.operand = is_direct ? target : Buffer{operand_memory.reserve(message.operand_bytes), message.operand_bytes};
    co_await origin.receive(Tag::body, access.operand);
  }
  if (has_large_result) {
    access.result = is_direct ? target : Buffer{result_memory.reserve(message.result_bytes), message.result_bytes};
  }
  if (message.kind == ActiveMessage::Kind::conditional) access.expected = batch.next_part(message.target_bytes).base;

  if (is_direct) {
    if (!has_large_result) copy(target, access.result);
    if (!has_large_operand) copy(access.operand, target);
  } else if (is_allowed) {
    access.operation = &Operation::predefined(message.operation);
    access.element = &Datatype::predefined(message.element);
    const std::lock_guard lock(control_.update_lock);
    update(access, target);
  } else {
    access.result.bytes = 0;
  }
  if (has_large_result) co_await origin.send(Tag::result, access.result);
}

}  // namespace tessera::mpi::rma
