// Microsoft's C libraries have no line buffering, and without a buffer they write to a pipe a character at a time. So
// the buffers stay, and are flushed by a thread, at a crash, and when the launcher is about to end the rank.
#include <tessera/windows_thread.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <vector>

#include "mpi/engine/job/program_output.hpp"
#include "protocol/output_flush_windows.hpp"

namespace tessera::mpi {
namespace {

constexpr DWORD kFlushPeriodMs = 30;
constexpr DWORD kLongestFlushMs = 1000;

// Each has its own stdout. Ours is msvcrt, and the program's may be any.
constexpr std::array kCLibraries{L"msvcrt.dll",    L"ucrtbase.dll", L"ucrtbased.dll", L"msvcr120.dll",
                                 L"msvcr120d.dll", L"msvcr110.dll", L"msvcr110d.dll", L"msvcr100.dll",
                                 L"msvcr100d.dll", L"msvcr90.dll",  L"msvcr90d.dll",  L"msvcr80.dll",
                                 L"msvcr80d.dll"};

class CLibrary {
 public:
  static std::vector<CLibrary> loaded() {
    std::vector<CLibrary> libraries;
    for (const wchar_t* name : kCLibraries) {
      HMODULE module = nullptr;
      if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, name, &module)) libraries.push_back(CLibrary(module));
    }
    return libraries;
  }

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(module_, name)));
  }

  bool is_universal() const { return find<void()>("_crt_atexit") != nullptr; }
  void flush_all() const { flush_(nullptr); }
  void flush_standard_streams() const {
    for (FILE* const stream : streams_) flush_(stream);
  }

 private:
  explicit CLibrary(HMODULE module) : module_(module), flush_(find<int(FILE*)>("fflush")) {
    if (is_universal()) {
      auto* const stream = find<FILE*(unsigned)>("__acrt_iob_func");
      streams_ = {stream(1), stream(2)};
    } else {
      FILE* const table = find<FILE*()>("__iob_func")();
      streams_ = {table + 1, table + 2};
    }
  }

  HMODULE module_;
  int (*flush_)(FILE*);
  std::array<FILE*, 2> streams_{};
};

struct Flusher {
  void flush() const {
    for (const CLibrary& library : libraries) library.flush_standard_streams();
  }

  std::vector<CLibrary> libraries = CLibrary::loaded();
  windows::Object request{CreateEventW(nullptr, FALSE, FALSE, flush_request_name(GetCurrentProcessId()).c_str())};
  windows::Object answer{CreateEventW(nullptr, FALSE, FALSE, flush_answer_name(GetCurrentProcessId()).c_str())};
  windows::Object thread_mark;
  std::timed_mutex mutex;
  std::atomic<bool> is_exiting = false;
};

// Never destroyed: its thread lasts as long as the process.
Flusher* flusher = nullptr;

DWORD WINAPI keep_flushing(void* /*unused*/) {
  for (;;) {
    const DWORD woken = WaitForSingleObject(flusher->request.get(), kFlushPeriodMs);
    if (woken == WAIT_FAILED) return 0;
    const bool is_asked = woken == WAIT_OBJECT_0;
    const std::lock_guard lock(flusher->mutex);
    if (is_asked || !flusher->is_exiting) flusher->flush();
    if (is_asked) SetEvent(flusher->answer.get());
  }
}

// The exit ends the thread wherever it is, which must not be within a stream that the library has yet to flush.
int stop_flushing_by_period() {
  flusher->is_exiting = true;
  // It would wait for ever if the program exits with a stream locked.
  const std::unique_lock lock(flusher->mutex, std::chrono::milliseconds(kLongestFlushMs));
  flusher->flush();
  return 0;
}

// The thread that has crashed may hold a stream's lock, so it does the work itself if it has the stack for that.
LONG WINAPI flush_at_crash(EXCEPTION_POINTERS* exception) {
  const DWORD code = exception->ExceptionRecord->ExceptionCode;
  if (code == EXCEPTION_STACK_OVERFLOW) {
    SignalObjectAndWait(flusher->request.get(), flusher->answer.get(), kLongestFlushMs, FALSE);
  } else if (code >> 28 == 0xC) {  // the system's own errors, and no language's exceptions
    flusher->flush();
  }
  return EXCEPTION_CONTINUE_SEARCH;
}

// The library has put back the default action, so its abort now goes on as it would have.
void flush_at_universal_abort(int /*signal*/) {
  flusher->flush();
  std::ranges::find_if(flusher->libraries, &CLibrary::is_universal)->find<void()>("abort")();
}

void flush_at_older_abort(int /*signal*/) {
  constexpr int kAborted = 3;
  flusher->flush();
  std::_Exit(kAborted);
}

void watch_ends_of(const CLibrary& library) {
  library.find<void(int (*)())>(library.is_universal() ? "_crt_atexit" : "_onexit")(stop_flushing_by_period);
  using Handler = void (*)(int);
  auto* const set_handler = library.find<Handler(int, Handler)>("signal");
  const Handler ours = library.is_universal() ? flush_at_universal_abort : flush_at_older_abort;
  if (const Handler own = set_handler(SIGABRT, ours); own != SIG_DFL) set_handler(SIGABRT, own);
}

}  // namespace

void start_flushing_output() {
  HMODULE pinned = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<const wchar_t*>(&flusher), &pinned);
  flusher = new Flusher;
  DWORD id = 0;
  windows::checked(CreateThread(nullptr, 0, keep_flushing, nullptr, 0, &id), "cannot start a thread");
  flusher->thread_mark = windows::Object(CreateEventW(nullptr, TRUE, FALSE, windows::service_thread_mark(id).c_str()));
  for (const CLibrary& library : flusher->libraries) watch_ends_of(library);
  AddVectoredExceptionHandler(0, flush_at_crash);
}

void flush_program_output() {
  for (const CLibrary& library : CLibrary::loaded()) library.flush_all();
}

}  // namespace tessera::mpi
