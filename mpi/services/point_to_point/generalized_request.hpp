#pragma once

#include <functional>
#include <tuple>
#include <utility>

#include "mpi/base/error.hpp"
#include "mpi/engine/progress/request.hpp"

namespace tessera::mpi {

// An operation that the program itself carries out, and declares complete.
class GeneralizedRequest final : public Request {
 public:
  GeneralizedRequest(std::function<void(Status&)> query, std::function<void()> free, std::function<void(bool)> cancel)
      : query_(std::move(query)), free_(std::move(free)), cancel_(std::move(cancel)) {}

  // One that the program has freed is never collected, and no call is left that could report a failure.
  ~GeneralizedRequest() override {
    if (poll_) --polled_count_;
    try {
      collect();
    } catch (const Error&) {
    }
  }

  static void declare_complete(Request& request) {
    auto* generalized = dynamic_cast<GeneralizedRequest*>(&request);
    if (generalized == nullptr) fail(ErrorClass::request, "the request is not from MPI_Grequest_start");
    if (generalized->is_complete()) fail(ErrorClass::request, "the request is complete already");
    generalized->complete();
  }

  // MPICH's extension: the wait and test calls run this function until the request is declared complete.
  void set_poll(std::function<void()> function) {
    poll_ = std::move(function);
    ++polled_count_;
  }
  static bool is_any_polled() { return polled_count_ > 0; }

  // Tells whether the request has to be polled again.
  static bool poll(Request& request) {
    const Ref<GeneralizedRequest> generalized(dynamic_cast<GeneralizedRequest*>(&request));
    if (!generalized || !generalized->poll_ || generalized->is_complete()) return false;
    generalized->poll_();
    return !generalized->is_complete();
  }

  auto callbacks() { return std::tie(query_, free_, cancel_); }

  void cancel() override { cancel_(is_complete()); }
  void inspect() override { query_(status); }
  void collect() override {
    if (free_) std::exchange(free_, nullptr)();
  }
  bool delays_finalize() const override { return false; }

 private:
  static inline constinit int polled_count_ = 0;

  std::function<void(Status&)> query_;
  std::function<void()> free_;
  std::function<void(bool)> cancel_;
  std::function<void()> poll_;
};

}  // namespace tessera::mpi
