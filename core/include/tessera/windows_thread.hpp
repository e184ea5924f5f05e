// For plugins that need a thread in a rank, on Windows.
#pragma once

#include <tessera/windows.hpp>

#include <string>
#include <system_error>
#include <thread>
#include <utility>

namespace tessera::windows {

// While an event of this name exists, the search for deadlocks knows that the thread will never call MPI.
inline std::wstring service_thread_mark(DWORD thread) {
  return L"Local\\tessera-service-thread-" + std::to_wstring(thread);
}

// The result is not joinable if the system has no thread to spare.
template <class Work>
std::thread start_service_thread(Work work) {
  try {
    return std::thread([work = std::move(work)] {
      const Object mark(CreateEventW(nullptr, TRUE, FALSE, service_thread_mark(GetCurrentThreadId()).c_str()));
      work();
    });
  } catch (const std::system_error&) {
    return {};
  }
}

}  // namespace tessera::windows
