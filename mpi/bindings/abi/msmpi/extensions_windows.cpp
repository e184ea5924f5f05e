#include <tessera/windows.hpp>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <coroutine>
#include <cstdint>
#include <exception>
#include <mutex>

#include "mpi/bindings/areas/completion.hpp"
#include "mpi/bindings/areas/extensions.hpp"
#include "mpi/bindings/areas/file_modes.hpp"
#include "mpi/bindings/arguments/callbacks.hpp"
#include "mpi/engine/progress/lock.hpp"

namespace tessera::mpi::bindings {
namespace {

// A coroutine that nobody waits for, not even MPI_Finalize.
struct Unobserved {
  struct promise_type {
    Unobserved get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

Unobserved queue_when_settled(Ref<Request> request, HANDLE thread, PAPCFUNC callback, MPI_Status* status) {
  const Status outcome = co_await request->settled();
  put_status(status, outcome);
  status->MPI_ERROR = request->has_failed() ? coded(request->failure()).code() : MPI_SUCCESS;
  QueueUserAPC(callback, thread, reinterpret_cast<ULONG_PTR>(status));
  CloseHandle(thread);
}

// A ticket lock.
std::mutex queue_mutex;
std::condition_variable next_is_served;
std::atomic<std::uint64_t> tickets_given = 0;
std::atomic<std::uint64_t> tickets_served = 0;
std::atomic<int> interruptible_waits = 0;

bool is_anyone_queueing() { return tickets_given - tickets_served > 1; }

}  // namespace

void hide_file(std::string_view name) {
  const std::wstring path = windows::wide(name);
  const DWORD attributes = GetFileAttributesW(path.c_str());
  if (attributes != INVALID_FILE_ATTRIBUTES) SetFileAttributesW(path.c_str(), attributes | FILE_ATTRIBUTE_HIDDEN);
}

void queue_apc_on_completion(Request& request, MSMPI_Request_callback* callback, MPI_Status& status) {
  require_function(callback, "callback_fn");
  if (request.is_persistent()) fail(ErrorClass::request, "a persistent request cannot have a callback");
  HANDLE thread = OpenThread(THREAD_SET_CONTEXT, FALSE, GetCurrentThreadId());
  if (thread == nullptr) fail(ErrorClass::other, "cannot open the calling thread (error {})", GetLastError());
  queue_when_settled(Ref<Request>(request), thread, reinterpret_cast<PAPCFUNC>(reinterpret_cast<void (*)()>(callback)),
                     &status);
}

void acquire_queue_lock() {
  const std::uint64_t ticket = tickets_given++;
  if (interruptible_waits > 0) {
    const EngineLock lock;
    if (interruptible_waits > 0) progress().wake_waiting_threads();
  }
  std::unique_lock lock(queue_mutex);
  next_is_served.wait(lock, [ticket] { return tickets_served == ticket; });
}

void release_queue_lock() {
  const std::lock_guard lock(queue_mutex);
  ++tickets_served;
  next_is_served.notify_all();
}

void wait_some_interruptibly(Requests handles, int& count, int* indices, MPI_Status* statuses) {
  complete_some(handles, count, indices, statuses, Blocking::no, Effect::conclude);
  if (count != 0) return;
  const auto is_complete = [](MPI_Request handle) {
    const auto* const request = request_handles.find<Request>(handle);
    return request != nullptr && request->is_complete() && request->is_active();
  };
  struct Announcement {
    Announcement() { ++interruptible_waits; }
    ~Announcement() { --interruptible_waits; }
  };
  EngineLock::switch_on();
  const Announcement announcement;
  // A thread that has never called MPI may end it, so the wait must not count towards a deadlock.
  const OutsideCause other_threads{.recheck_us = 1'000'000};
  wait_until([&] { return is_anyone_queueing() || std::ranges::any_of(handles, is_complete); }, other_threads);
  complete_some(handles, count, indices, statuses, Blocking::no, Effect::conclude);
}

}  // namespace tessera::mpi::bindings
