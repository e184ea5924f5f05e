#include "keeper.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <vector>

#include <tessera/windows_program.hpp>
#include "exit_cause.hpp"
#include "last_output.hpp"
#include "support/os/short_sleep.hpp"

namespace tessera::winsvc {
namespace {

// A process that is stuck in a driver may never go.
constexpr ULONGLONG kLongestEndingMs = 10'000;
constexpr int kKilled = 128 + 9;
constexpr int kTerminated = 128 + 15;

std::atomic<int> own_interrupts = 0;
// Nobody reads the pipes while we wait, so many ranks with full ones must not each have their time.
bool waits_for_last_output = true;

BOOL WINAPI swallow_own_interrupt(DWORD event) {
  if (event != CTRL_C_EVENT || own_interrupts == 0) return FALSE;
  --own_interrupts;
  return TRUE;
}

// Where Windows looks for a child's DLLs, after the program's folder and the system's.
std::wstring dll_folders(const tessera_spawn_request& request) {
  std::wstring path(UNICODE_STRING_MAX_CHARS, L'\0');
  path.resize(request.environment != nullptr ? 0
                                             : GetEnvironmentVariableW(L"PATH", path.data(), UNICODE_STRING_MAX_CHARS));
  for (const char* const* variable = request.environment; variable != nullptr && *variable != nullptr; ++variable) {
    if (_strnicmp(*variable, "PATH=", 5) == 0) path = windows::wide(*variable + 5);
  }
  return windows::wide(request.folder != nullptr ? request.folder : ".") + L';' + path;
}

}  // namespace

class Keeper::Child {
 public:
  Child(const tessera_spawn_request& request, HANDLE ended_event)
      : tree_(start_tree(request)),
        program_(windows::wide(request.program)),
        dll_folders_(dll_folders(request)),
        ended_event_(ended_event),
        shares_console_((request.flags & TESSERA_SPAWN_DETACHED) == 0) {
    if (!RegisterWaitForSingleObject(&wait_, tree_.process.get(), note_end, this, INFINITE,
                                     WT_EXECUTEONLYONCE | WT_EXECUTEINWAITTHREAD)) {
      const DWORD error = GetLastError();
      kill(kKilled);
      windows::fail("cannot watch the process", error);
    }
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    UnregisterWaitEx(wait_, INVALID_HANDLE_VALUE);
    const ULONGLONG deadline = GetTickCount64() + kLongestEndingMs;
    while (has_processes() && GetTickCount64() < deadline) short_sleep(std::chrono::milliseconds(1));
  }

  tessera_child id() const { return tree_.process_id; }
  bool has_ended() const { return has_ended_; }
  bool shares_console() const { return shares_console_; }

  bool has_processes() const {
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts{};
    QueryInformationJobObject(tree_.job.get(), JobObjectBasicAccountingInformation, &counts, sizeof counts, nullptr);
    return counts.ActiveProcesses != 0;
  }

  bool holds(DWORD process_id) const {
    const windows::Object process(OpenProcess(PROCESS_QUERY_INFORMATION, FALSE, process_id));
    BOOL is_member = FALSE;
    return IsProcessInJob(process.get(), tree_.job.get(), &is_member) && is_member;
  }

  void kill(int status) {
    if (killed_with_ == 0 && WaitForSingleObject(tree_.process.get(), 0) == WAIT_TIMEOUT) killed_with_ = status;
    if (waits_for_last_output) waits_for_last_output = ask_for_last_output(tree_.job.get());
    TerminateJobObject(tree_.job.get(), static_cast<UINT>(status));
  }

  tessera_exit exit() const {
    DWORD code = 0;
    GetExitCodeProcess(tree_.process.get(), &code);
    ExitCause cause =
        killed_with_ != 0 ? ExitCause{killed_with_, "the end of its job object"} : explain_exit_code(code);
    if (code == STATUS_DLL_NOT_FOUND) {
      if (const auto dll = windows::find_missing_dll(program_, dll_folders_))
        cause.words = "the loader: " + *dll + " was not found";
    }
    tessera_exit exit{id(), cause.status};
    std::snprintf(exit.cause, sizeof exit.cause, "%s", cause.words.c_str());
    return exit;
  }

  // Set while the child has had a Ctrl-C that was meant for another.
  bool was_interrupted_early = false;

 private:
  static void CALLBACK note_end(void* context, BOOLEAN /*timed_out*/) {
    auto& child = *static_cast<Child*>(context);
    child.has_ended_ = true;
    SetEvent(child.ended_event_);
  }

  Tree tree_;
  std::wstring program_;
  std::wstring dll_folders_;
  HANDLE ended_event_;
  bool shares_console_;
  HANDLE wait_ = nullptr;
  std::atomic<bool> has_ended_ = false;
  int killed_with_ = 0;
};

// Children inherit both: no dialog about a missing DLL or a crash, and no deafness to Ctrl-C.
Keeper::Keeper() {
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  SetConsoleCtrlHandler(nullptr, FALSE);
}

Keeper::~Keeper() {
  reaped_.splice(reaped_.end(), running_);
  sweep();
}

tessera_child Keeper::spawn(const tessera_spawn_request& request) {
  return running_.emplace_back(request, somebody_ended_.get()).id();
}

// Windows cannot ask a console program to end, other than by Ctrl-C.
void Keeper::signal(tessera_child child, tessera_signal signal) noexcept {
  const auto found =
      std::find_if(running_.begin(), running_.end(), [&](const Child& one) { return one.id() == child; });
  if (found == running_.end()) return;
  switch (signal) {
    case TESSERA_SIGNAL_INTERRUPT:
      return interrupt(*found);
    case TESSERA_SIGNAL_KILL:
      return found->kill(kKilled);
    case TESSERA_SIGNAL_TERMINATE:
    case TESSERA_SIGNAL_HANG_UP:
    case TESSERA_SIGNAL_QUIT:
      return found->kill(kTerminated);
    default:
      return;
  }
}

// Ctrl-C goes to all of a console's processes or to none, so one serves every child that is asked for next.
void Keeper::interrupt(Child& child) {
  if (std::exchange(child.was_interrupted_early, false)) return;
  if (!child.shares_console() || !console_is_ours()) return child.kill(kInterrupted);
  // The latest handler is asked first.
  SetConsoleCtrlHandler(swallow_own_interrupt, FALSE);
  SetConsoleCtrlHandler(swallow_own_interrupt, TRUE);
  ++own_interrupts;
  GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
  for (Child& other : running_) other.was_interrupted_early = &other != &child && other.shares_console();
}

bool Keeper::console_is_ours() const {
  std::vector<DWORD> attached(1 << 14);
  attached.resize(std::min<std::size_t>(GetConsoleProcessList(attached.data(), 1 << 14), attached.size()));
  const auto is_ours = [&](DWORD process_id) {
    const auto holds = [&](const Child& child) { return child.holds(process_id); };
    return process_id == GetCurrentProcessId() || std::any_of(running_.begin(), running_.end(), holds) ||
           std::any_of(reaped_.begin(), reaped_.end(), holds);
  };
  return !attached.empty() && std::all_of(attached.begin(), attached.end(), is_ours);
}

std::optional<tessera_exit> Keeper::reap() noexcept {
  ResetEvent(somebody_ended_.get());
  const auto ended =
      std::find_if(running_.begin(), running_.end(), [](const Child& child) { return child.has_ended(); });
  if (ended == running_.end()) return std::nullopt;
  SetEvent(somebody_ended_.get());  // there may be more
  // A host that never sweeps would otherwise keep every child's handles.
  reaped_.remove_if([](const Child& child) { return !child.has_processes(); });
  reaped_.splice(reaped_.end(), running_, ended);
  return ended->exit();
}

void Keeper::sweep() noexcept {
  for (Child& child : reaped_) child.kill(kKilled);
  reaped_.clear();
}

}  // namespace tessera::winsvc
