#include "mpi/services/one_sided/server.hpp"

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
    written_ = sizeof(Answer);
    head_ = {};
  }

  bool has_orders() const { return read_ < end_; }
  Order next_order() {
    Order order{};
    std::memcpy(&order, next_part(sizeof order).base, sizeof order);
    return order;
  }
  // These two are for small parts.
  Buffer next_part(std::size_t bytes) {
    return {orders_.data() + std::exchange(read_, read_ + room_for(bytes)), bytes};
  }
  Buffer next_result(std::size_t bytes) {
    std::memset(answer_.data() + written_, 0, room_for(bytes));
    return {answer_.data() + std::exchange(written_, written_ + room_for(bytes)), bytes};
  }

  void refuse(Run span) {
    if (head_.refused.size == 0) head_.refused = span;
  }
  Buffer answer() const {
    std::memcpy(answer_.data(), &head_, sizeof head_);
    return answer_.part(0, written_);
  }

 private:
  Scratch orders_{kLargestBatch};
  Scratch answer_{kLargestBatch};
  std::size_t read_ = 0;
  std::size_t end_ = 0;
  std::size_t written_ = 0;
  Answer head_;
};

Server::Server(const Communicator& communicator, Control& control, const Attachments* attachments)
    : communicator_(communicator), control_(control), attachments_(attachments) {
  const AnyThreadScope scope;
  Task listener = listen();
  tasks_.push_back(std::move(listener));
}

Task Server::listen() {
  const Wire anyone(communicator_, kAnySource);
  for (WindowNotice notice{};;) {
    const Status status = co_await anyone.receive(Tag::notice, bytes_of(notice));
    if (notice == WindowNotice::hello) tasks_.push_back(serve(Wire(communicator_, status.source)));
    if (notice == WindowNotice::released) admit_waiting();
    if (notice == WindowNotice::complete) ++completions_;
  }
}

Task Server::serve(Wire origin) {
  try {
    for (Batch batch;;) {
      const Status status = co_await origin.receive(Tag::batch, batch.room());
      for (batch.open(status.bytes); batch.has_orders();) {
        const Order order = batch.next_order();
        if (order.kind == Order::Kind::lock) {
          co_await acquire(order.lock_type);
        } else if (order.kind == Order::Kind::try_lock) {
          *batch.next_result(sizeof(bool)).base = std::byte{control_.epoch_lock.try_shared()};
        } else if (order.kind == Order::Kind::unlock) {
          control_.epoch_lock.release(order.lock_type);
          admit_waiting();
        } else if (order.kind == Order::Kind::complete) {
          ++completions_;
        } else {
          co_await carry_out(origin, order, batch);
        }
      }
      const BackgroundThread::Work work;
      co_await origin.send(Tag::answer, batch.answer());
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

Task Server::carry_out(Wire origin, Order order, Batch& batch) {
  const BackgroundThread::Work work;
  Ref<const TypeLayout> layout;
  if (order.layout_bytes > 0) {
    Scratch memory;
    Buffer serialized = batch.next_part(order.layout_bytes);
    if (!is_small(serialized.bytes)) {
      serialized.base = memory.reserve(serialized.bytes);
      co_await origin.receive(Tag::body, serialized);
    }
    layout = TypeLayout::deserialize({serialized.base, serialized.bytes});
  }
  const Place place{order.address, order.target_bytes, layout.get(), order.span};
  const Buffer target = place.shifted_by(0);
  const bool is_allowed = attachments_ == nullptr || attachments_->cover(place);
  if (!is_allowed) batch.refuse(order.span);

  // A large put or get needs no copy.
  const bool is_direct = order.kind == Order::Kind::plain && is_allowed;
  Scratch operand_memory;
  Scratch result_memory;
  Access access{batch.next_part(order.operand_bytes), batch.next_result(order.result_bytes)};
  const bool has_large_operand = !is_small(order.operand_bytes);
  const bool has_large_result = !is_small(order.result_bytes);
  if (has_large_operand) {
    access.operand = is_direct ? target : Buffer{operand_memory.reserve(order.operand_bytes), order.operand_bytes};
    co_await origin.receive(Tag::body, access.operand);
  }
  if (has_large_result) {
    access.result = is_direct ? target : Buffer{result_memory.reserve(order.result_bytes), order.result_bytes};
  }
  if (order.kind == Order::Kind::conditional) access.expected = batch.next_part(order.target_bytes).base;

  if (is_direct) {
    if (!has_large_result) copy(target, access.result);
    if (!has_large_operand) copy(access.operand, target);
  } else if (is_allowed) {
    access.operation = &Operation::predefined(order.operation);
    access.element = &Datatype::predefined(order.element);
    const std::lock_guard lock(control_.update_lock);
    update(access, target);
  } else {
    access.result.bytes = 0;
  }
  if (has_large_result) co_await origin.send(Tag::result, access.result);
}

}  // namespace tessera::mpi::rma
