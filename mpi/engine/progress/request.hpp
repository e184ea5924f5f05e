#pragma once

#include <coroutine>
#include <cstddef>
#include <exception>

#include "mpi/base/object.hpp"
#include "mpi/base/pool.hpp"
#include "mpi/engine/match/envelope.hpp"
#include "mpi/engine/progress/progress.hpp"

namespace tessera::mpi {

// As it starts out, this is the standard's empty status.
struct Status {
  int source = kAnySource;
  int tag = kAnyTag;
  std::size_t bytes = 0;
  bool cancelled = false;
};

// An operation that completes later. Destroying one that is not complete abandons it, safely: once the destructor
// has returned, its buffers are no longer touched. To let it run on unobserved, detach it.
class Request : public Object, public Pooled {
 public:
  class Awaiter;

  ~Request() override;

  bool is_complete() const { return complete_; }
  bool has_failed() const { return failure_ != nullptr; }
  const std::exception_ptr& failure() const { return failure_; }
  void throw_if_failed() const {
    if (has_failed()) std::rethrow_exception(failure_);
  }

  // Blocks until it is complete, and throws if it failed.
  const Status& wait() {
    wait_until([this] { return complete_; }, {}, {.request = this});
    throw_if_failed();
    return status;
  }

  // In a Task, `co_await request` is wait(). `co_await request.settled()` does not throw. One task at a time.
  Awaiter operator co_await();
  Awaiter settled();

  // Asks for an early end. Whether it came shows in the status.
  virtual void cancel() {}

  // For requests that the user starts again and again. An inactive one counts as complete.
  virtual bool is_persistent() const { return false; }
  virtual bool is_active() const { return true; }
  virtual void start();

  // The user has seen it complete, and is about to be given the status. `collect` then ends this round of it.
  virtual void inspect() {}
  virtual void collect() {}

  // Whether MPI_Finalize waits for it once it is detached.
  virtual bool delays_finalize() const { return true; }

  Status status;
  // The communicator, window or file whose error handler hears of a failure.
  Ref<Object> owner;

 protected:
  Request() = default;

  void complete();
  void complete_with(std::exception_ptr failure) {
    failure_ = std::move(failure);
    complete();
  }
  // For the destructor of a request that the protocol may still refer to.
  void abandon();
  void reopen() {
    complete_ = false;
    failure_ = nullptr;
    status = {};
  }

 private:
  bool complete_ = false;
  Awaiter* awaiter_ = nullptr;
  std::exception_ptr failure_;
};

// Resumes its coroutine from the ready queue, and so never from within a transport.
class Request::Awaiter final : public Runnable {
 public:
  Awaiter(Request& request, bool throws) : request_(request), throws_(throws) {}
  ~Awaiter() {
    if (is_registered_) request_.awaiter_ = nullptr;
  }

  bool await_ready() const { return request_.complete_; }
  void await_suspend(std::coroutine_handle<> coroutine) {
    coroutine_ = coroutine;
    suits_any_thread = progress().is_in_any_thread_scope;
    request_.awaiter_ = this;
    is_registered_ = true;
  }
  Status await_resume() const {
    if (throws_) request_.throw_if_failed();
    return request_.status;
  }

 private:
  friend class Request;

  void run() override { coroutine_.resume(); }

  Request& request_;
  std::coroutine_handle<> coroutine_;
  bool throws_;
  bool is_registered_ = false;
};

inline Request::Awaiter Request::operator co_await() { return {*this, true}; }
inline Request::Awaiter Request::settled() { return {*this, false}; }

inline Request::~Request() {
  if (awaiter_ != nullptr) awaiter_->is_registered_ = false;
}

inline void Request::complete() {
  complete_ = true;
  if (awaiter_ == nullptr) return;
  awaiter_->is_registered_ = false;
  progress().schedule(*std::exchange(awaiter_, nullptr));
}

// A request that whoever holds it completes: a flag that a task can await.
class Signal final : public Request {
 public:
  using Request::complete;
  using Request::complete_with;
  using Request::reopen;
};

// One shared request, complete from the start with an empty status, stands for all sends that left at once.
Request& completed_request();

// Keeps a request alive until it completes.
void detach(Ref<Request> request);
// Whether any of those that delay MPI_Finalize is still under way.
inline bool has_detached_work() { return progress().detached_requests > 0; }

}  // namespace tessera::mpi
