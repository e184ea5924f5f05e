#include "mpi/bindings/areas/completion.hpp"

#include <algorithm>
#include <optional>

#include "mpi/bindings/arguments/status.hpp"
#include "mpi/bindings/errors/codes.hpp"
#include "mpi/bindings/handles/table.hpp"
#include "mpi/services/point_to_point/generalized_request.hpp"

namespace tessera::mpi::bindings {
namespace {

// Null for one that has nothing to wait for.
Request* active(MPI_Request handle) {
  auto* const request = request_handles.object_or_null<Request>(handle, "request");
  return request != nullptr && request->is_active() ? request : nullptr;
}

bool is_complete(MPI_Request handle) {
  const auto* const request = request_handles.find<Request>(handle);
  return request != nullptr && request->is_complete() && request->is_active();
}

bool any_active(Requests handles) {
  bool found = false;
  for (const MPI_Request handle : handles) found |= active(handle) != nullptr;
  return found;
}

[[gnu::cold]] bool poll_each(Requests handles) {
  bool is_any_left = false;
  for (const MPI_Request handle : handles) {
    if (Request* const request = active(handle)) is_any_left |= GeneralizedRequest::poll(*request);
  }
  return is_any_left;
}

// Tells whether some of the requests complete only by being polled. Nothing would wake a wait for those, so it spins.
[[gnu::always_inline]] inline bool poll_generalized(Requests handles) {
  return GeneralizedRequest::is_any_polled() && poll_each(handles);
}

void put_empty_status(MPI_Status* status) {
  put_status(status, {});
  if (status != MPI_STATUS_IGNORE) status->MPI_ERROR = MPI_SUCCESS;
}

MPI_Status* status_at(MPI_Status* statuses, std::size_t index) {
  return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses + index;
}

// A request that fails is over just as one that succeeds, so the failure is held back until it has been concluded.
class Failure {
 public:
  template <class Step>
  void catch_from(const Step& step) {
    try {
      step();
    } catch (const Error&) {
      if (first_ == nullptr) first_ = std::current_exception();
    }
  }

  explicit operator bool() const { return first_ != nullptr; }

  [[noreturn, gnu::cold]] void raise_on(const Ref<Object>& owner) const {
    const CodedError error = coded(first_);
    throw CodedError(error.code(), error.what(), owner);
  }

 private:
  std::exception_ptr first_;
};

// Gives the user the outcome of a complete request.
void deliver(MPI_Request& handle, Request& request, MPI_Status* status, Effect effect) {
  Failure failure;
  failure.catch_from([&] { request.inspect(); });
  put_status(status, request.status);
  failure.catch_from([&] { request.throw_if_failed(); });
  const Ref<Request> kept(request);
  if (effect == Effect::conclude) {
    failure.catch_from([&] { request.collect(); });
    if (!request.is_persistent()) request_handles.retire(handle);
  }
  if (failure) failure.raise_on(request.owner);
}

// Delivers several requests. Their failures go into their statuses, and are raised as one.
class Batch {
 public:
  Batch(MPI_Status* statuses, Effect effect) : statuses_(statuses), effect_(effect) {}

  void add(MPI_Request& handle, Request* request) {
    MPI_Status* const status = status_at(statuses_, size_++);
    if (request == nullptr) return put_empty_status(status);
    int code = MPI_SUCCESS;
    try {
      deliver(handle, *request, status, effect_);
    } catch (const CodedError& error) {
      code = error.code();
      if (!first_failure_) first_failure_ = error;
    }
    if (status != MPI_STATUS_IGNORE) status->MPI_ERROR = code;
  }

  void finish() const {
    if (!first_failure_) return;
    const std::string text = fmt::format("a request failed with {}", text_of_code(first_failure_->code()));
    throw CodedError(MPI_ERR_IN_STATUS, text, first_failure_->owner());
  }

 private:
  MPI_Status* statuses_;
  Effect effect_;
  std::size_t size_ = 0;
  std::optional<CodedError> first_failure_;
};

// A send that left at once needs no look at its request.
bool take_completed_send(MPI_Request& handle) {
  if (handle != MPIR_REQUEST_COMPLETED) return false;
  handle = MPI_REQUEST_NULL;
  return true;
}

Request* awaited(MPI_Request& handle) {
  Request* const request = take_completed_send(handle) ? nullptr : active(handle);
  if (request != nullptr) wait_until([request] { return request->is_complete(); }, {}, {.request = request});
  return request;
}

bool await_any(Requests handles, Blocking blocking) {
  const auto any_complete = [handles] { return std::any_of(handles.begin(), handles.end(), is_complete); };
  while (poll_generalized(handles) && blocking == Blocking::yes && !any_complete()) make_progress();
  if (blocking == Blocking::no) return test_for(any_complete);
  wait_until(any_complete);
  return true;
}

}  // namespace

Requests to_requests(const MPI_Request* handles, int count, const char* name) {
  const auto given = to_span(handles, count, name);
  return {const_cast<MPI_Request*>(given.data()), given.size()};
}

MPI_Status* to_statuses(MPI_Status* statuses, int count, const char* name) {
  if (count > 0) require_status(statuses, name);
  return statuses;
}

Object* owner_of_request(const MPI_Request* handle) {
  const auto* const request = request_handles.find<Request>(peek(handle));
  return request != nullptr ? request->owner.get() : nullptr;
}

void wait_one(MPI_Request& handle, MPI_Status* status) {
  while (poll_generalized({&handle, 1})) make_progress();
  Request* const request = awaited(handle);
  if (request == nullptr) return put_empty_status(status);
  deliver(handle, *request, status, Effect::conclude);
}

void test_one(MPI_Request& handle, int& flag, MPI_Status* status, Effect effect) {
  poll_generalized({&handle, 1});
  Request* const request = active(handle);
  flag = request == nullptr || test_for([request] { return request->is_complete(); }) ? 1 : 0;
  if (request == nullptr) return put_empty_status(status);
  if (flag != 0) deliver(handle, *request, status, effect);
}

void wait_all(Requests handles, MPI_Status* statuses) {
  while (poll_generalized(handles)) make_progress();
  Batch batch(statuses, Effect::conclude);
  for (MPI_Request& handle : handles) batch.add(handle, awaited(handle));
  batch.finish();
}

void test_all(Requests handles, int& flag, MPI_Status* statuses, Effect effect) {
  poll_generalized(handles);
  const auto is_over = [](MPI_Request handle) {
    const auto* const request = request_handles.find<Request>(handle);
    return request == nullptr || request->is_complete();
  };
  flag = !any_active(handles) || test_for([&] { return std::all_of(handles.begin(), handles.end(), is_over); }) ? 1 : 0;
  if (flag == 0) return;
  Batch batch(statuses, effect);
  for (MPI_Request& handle : handles) batch.add(handle, active(handle));
  batch.finish();
}

void complete_any(Requests handles, int& index, int* flag, MPI_Status* status, Effect effect) {
  index = MPI_UNDEFINED;
  const bool is_idle = !any_active(handles);
  const bool is_over = is_idle || await_any(handles, flag != nullptr ? Blocking::no : Blocking::yes);
  if (flag != nullptr) *flag = is_over ? 1 : 0;
  if (is_idle) return put_empty_status(status);
  if (!is_over) return;
  const auto handle = std::find_if(handles.begin(), handles.end(), is_complete);
  index = static_cast<int>(handle - handles.begin());
  deliver(*handle, *active(*handle), status, effect);
}

void complete_some(Requests handles, int& count, int* indices, MPI_Status* statuses, Blocking blocking, Effect effect) {
  count = any_active(handles) ? 0 : MPI_UNDEFINED;
  if (count == MPI_UNDEFINED) return;
  require_pointer(indices, "array_of_indices");
  // The call scans all its requests, so it should report all that have arrived.
  progress().poll_in_passing();
  if (!await_any(handles, blocking)) return;
  Batch batch(statuses, effect);
  for (MPI_Request& handle : handles) {
    if (!is_complete(handle)) continue;
    indices[count++] = static_cast<int>(&handle - handles.data());
    batch.add(handle, active(handle));
  }
  batch.finish();
}

void start_all(Requests handles) {
  for (const MPI_Request handle : handles) request_handles.object<Request>(handle, "array_of_requests").start();
}

}  // namespace tessera::mpi::bindings
