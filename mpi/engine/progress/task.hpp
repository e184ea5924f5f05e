#pragma once

#include <coroutine>

#include "mpi/engine/progress/request.hpp"

namespace tessera::mpi {

// What a coroutine of the library returns. It starts at once, goes on whenever the engine makes progress, and is a
// Request: so one algorithm serves the blocking form (`wait()`), the nonblocking form (`request()`), the persistent
// form (see PersistentRequest) and other tasks (`co_await`). An exception that leaves it is the request's failure.
//
// Parameters that must outlive the caller's frame have to be taken by value; never write a coroutine as a lambda
// with captures. Declare a buffer before the transfers that use it.
class [[nodiscard]] Task {
 public:
  class promise_type;

  Status wait() const { return request_->wait(); }
  Request::Awaiter operator co_await() const { return {*request_, true}; }
  Request::Awaiter settled() const { return request_->settled(); }
  Ref<Request> request() && { return std::move(request_); }

 private:
  explicit Task(Request& request) : request_(request) {}

  Ref<Request> request_;
};

class Task::promise_type final : public Request {
 public:
  Task get_return_object() { return Task(*this); }
  std::suspend_never initial_suspend() noexcept { return {}; }
  void return_void() {}
  void unhandled_exception() { thrown_ = std::current_exception(); }

  auto final_suspend() noexcept {
    struct Finish : std::suspend_always {
      void await_suspend(std::coroutine_handle<promise_type> coroutine) const noexcept {
        coroutine.promise().complete_with(std::move(coroutine.promise().thrown_));
      }
    };
    return Finish{};
  }

 private:
  void destroy() override { std::coroutine_handle<promise_type>::from_promise(*this).destroy(); }

  std::exception_ptr thrown_;
};

// `Request& self = co_await ThisRequest{};` lets a task fill in its own status.
struct ThisRequest {
  bool await_ready() const { return false; }
  bool await_suspend(std::coroutine_handle<Task::promise_type> coroutine) {
    request = &coroutine.promise();
    return false;
  }
  Request& await_resume() const { return *request; }

  Request* request = nullptr;
};

}  // namespace tessera::mpi
