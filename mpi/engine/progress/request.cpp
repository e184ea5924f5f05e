#include "mpi/engine/progress/request.hpp"

#include "mpi/base/error.hpp"

namespace tessera::mpi {
namespace {

// A coroutine that nobody owns, and that frees itself.
struct Unowned {
  struct promise_type : Pooled {
    Unowned get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

Unowned hold_until_complete(Ref<Request> request) {
  const std::size_t weight = request->delays_finalize() ? 1 : 0;
  progress().detached_requests += weight;
  co_await request->settled();
  progress().detached_requests -= weight;
}

}  // namespace

void Request::start() { fail(ErrorClass::request, "the request is not persistent"); }

void Request::abandon() {
  cancel();
  wait_until([this] { return complete_; });
}

Request& completed_request() {
  static Request* const shared = [] {
    Ref<Signal> signal = make_ref<Signal>();
    signal->complete();
    return signal.leak();
  }();
  return *shared;
}

void detach(Ref<Request> request) {
  if (!request->is_complete()) hold_until_complete(std::move(request));
}

}  // namespace tessera::mpi
