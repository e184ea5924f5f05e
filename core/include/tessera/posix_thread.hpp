// For plugins that need a thread in a rank, on Linux.
#pragma once

#include <pthread.h>
#include <sys/prctl.h>

#include <csignal>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

namespace tessera::posix {

// By this start of its name, the search for deadlocks knows a thread that will never call MPI.
inline constexpr std::string_view kServiceThreadMark = "tessera:";

// It takes none of the program's signals. The result is not joinable if the system has no thread to spare.
template <class Work>
std::thread start_service_thread(std::string_view job, Work work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread thread;
  try {
    thread = std::thread([name = std::string(kServiceThreadMark).append(job), work = std::move(work)] {
      prctl(PR_SET_NAME, name.c_str(), 0, 0, 0);
      work();
    });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the caller sees it
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

}  // namespace tessera::posix
