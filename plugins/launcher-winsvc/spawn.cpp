#include "spawn.hpp"

#include <tessera/launcher.hpp>
#include <tessera/windows_command.hpp>

#include <algorithm>
#include <array>
#include <thread>
#include <vector>

#include <tessera/windows_program.hpp>
#include "account.hpp"
#include "support/paths.hpp"

namespace tessera::winsvc {
namespace {

using windows::Object;

constexpr std::uint32_t kGroupSize = 64;
constexpr std::array<DWORD, 5> kPriorityClasses{IDLE_PRIORITY_CLASS, BELOW_NORMAL_PRIORITY_CLASS, NORMAL_PRIORITY_CLASS,
                                                ABOVE_NORMAL_PRIORITY_CLASS, HIGH_PRIORITY_CLASS};
constexpr std::array kStandardHandles{STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
// PROC_THREAD_ATTRIBUTE_JOB_LIST, which MinGW's headers lack.
constexpr DWORD_PTR kJobListAttribute = PROC_THREAD_ATTRIBUTE_INPUT | 13;

Object new_job(bool ends_with_us) {
  Object job = windows::checked(CreateJobObjectW(nullptr, nullptr), "cannot make a job object");
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  // Otherwise a crash waits for somebody to close its dialog.
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  if (ends_with_us) limits.BasicLimitInformation.LimitFlags |= JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  if (!SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits)) {
    windows::fail("cannot set up a job object");
  }
  return job;
}

// The handles that one child gets, which are inheritable only while it is being started.
class Bequest {
 public:
  Bequest() = default;
  Bequest(const Bequest&) = delete;
  Bequest& operator=(const Bequest&) = delete;
  ~Bequest() {
    for (const HANDLE handle : handles_) SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
  }

  HANDLE add(HANDLE handle) {
    if (std::find(handles_.begin(), handles_.end(), handle) != handles_.end()) return handle;
    // A service has no standard handles of its own.
    if (handle == INVALID_HANDLE_VALUE || !SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT)) {
      return nullptr;
    }
    return handles_.emplace_back(handle);
  }

  std::vector<HANDLE>& handles() { return handles_; }

 private:
  std::vector<HANDLE> handles_;
};

class Attributes {
 public:
  Attributes() {
    SIZE_T bytes = 0;
    InitializeProcThreadAttributeList(nullptr, kMost, 0, &bytes);
    memory_.resize(bytes);
    if (!InitializeProcThreadAttributeList(list(), kMost, 0, &bytes)) windows::fail("cannot describe a process");
  }
  Attributes(const Attributes&) = delete;
  Attributes& operator=(const Attributes&) = delete;
  ~Attributes() { DeleteProcThreadAttributeList(list()); }

  // The value must outlive this list.
  void set(DWORD_PTR attribute, void* value, std::size_t bytes) {
    if (!UpdateProcThreadAttribute(list(), 0, attribute, value, bytes, nullptr, nullptr)) {
      windows::fail("cannot describe a process");
    }
  }

  LPPROC_THREAD_ATTRIBUTE_LIST list() { return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(memory_.data()); }

 private:
  static constexpr DWORD kMost = 3;
  std::vector<std::byte> memory_;
};

// A process lives in one group of processors, so those of other groups than the first's are left out.
GROUP_AFFINITY affinity_of(const tessera_spawn_request& request) {
  GROUP_AFFINITY affinity{};
  for (std::uint32_t i = 0; i < request.cpu_count; ++i) {
    affinity.Group = static_cast<WORD>(request.cpus[0] / kGroupSize);
    if (request.cpus[i] / kGroupSize == affinity.Group) affinity.Mask |= KAFFINITY{1} << request.cpus[i] % kGroupSize;
  }
  return affinity;
}

// A child with a console of its own cannot write to ours, so it gets a pipe. Empty if our stderr is no console.
Object relay_to_own_console() {
  const HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
  Object from;
  Object to;
  if (DWORD mode = 0; !GetConsoleMode(console, &mode) || !CreatePipe(from.receiver(), to.receiver(), nullptr, 0)) {
    return {};
  }
  std::thread([console, from = std::move(from)] {
    std::array<char, 4096> text{};
    for (DWORD count = 0; ReadFile(from.get(), text.data(), text.size(), &count, nullptr);) {
      WriteFile(console, text.data(), count, &count, nullptr);
    }
  }).detach();
  return to;
}

// cmd.exe would work in Windows's own folder instead, unless it has been told to allow this.
void refuse_batch_file_on_share(const tessera_spawn_request& request) {
  if (request.folder == nullptr || !is_network_path(request.folder)) return;
  if (!windows::detail::is_batch_file(request.program)) return;
  for (const HKEY root : {HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE}) {
    DWORD is_allowed = 0;
    DWORD bytes = sizeof is_allowed;
    RegGetValueW(root, LR"(Software\Microsoft\Command Processor)", L"DisableUNCCheck", RRF_RT_REG_DWORD, nullptr,
                 &is_allowed, &bytes);
    if (is_allowed != 0) return;
  }
  throw std::runtime_error("it is a batch file, and cmd.exe cannot work in " + std::string(request.folder) +
                           ". Give the share a drive letter with -map, and use that in -wdir");
}

// Windows takes a process without a window for background work, which it may slow down or put on efficiency cores.
void forbid_throttling(HANDLE process) {
  PROCESS_POWER_THROTTLING_STATE state{.Version = PROCESS_POWER_THROTTLING_CURRENT_VERSION,
                                       .ControlMask = PROCESS_POWER_THROTTLING_EXECUTION_SPEED};
  SetProcessInformation(process, ProcessPowerThrottling, &state, sizeof state);
}

[[noreturn]] void refuse(DWORD error, const windows::ProgramFile& file) {
  const std::string reason = windows::reason(error);
  if (error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND) throw plugin::MissingProgram(reason);
  throw std::runtime_error(file.is_32_bit ? "it is a 32-bit program: " + reason : reason);
}

}  // namespace

Tree start_tree(const tessera_spawn_request& request) {
  const std::wstring program = windows::wide(request.program);
  const auto file = windows::ProgramFile::read(program);
  if (file.is_for_linux)
    throw std::runtime_error("it is a Linux program. Give each system's program a section of its own");
  if (file.is_32_bit && (file.needs("mpi.dll") || file.needs("msmpi.dll"))) {
    throw std::runtime_error("it is a 32-bit program, and Tessera's library is 64-bit. Build it for x64");
  }
  refuse_batch_file_on_share(request);
  const auto* account = reinterpret_cast<const Account*>(request.account);
  const bool is_detached = (request.flags & TESSERA_SPAWN_DETACHED) != 0;
  Tree tree{new_job(!is_detached)};

  const Object relay = is_detached && request.standard[2] == TESSERA_NO_HANDLE ? relay_to_own_console() : Object();
  Bequest bequest;
  STARTUPINFOEXW startup{{.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES}};
  const auto standard = [&](std::size_t i) {
    const bool is_ours = request.standard[i] == TESSERA_NO_HANDLE;
    return bequest.add(is_ours ? GetStdHandle(kStandardHandles.at(i)) : windows::as_handle(request.standard[i]));
  };
  startup.StartupInfo.hStdInput = standard(0);
  startup.StartupInfo.hStdOutput = standard(1);
  startup.StartupInfo.hStdError = relay ? bequest.add(relay.get()) : standard(2);
  bequest.add(windows::as_handle(request.shared));

  // Born into its job, the child can neither start anything outside it nor be left behind if we die just now.
  Attributes attributes;
  HANDLE job = tree.job.get();
  attributes.set(kJobListAttribute, &job, sizeof job);
  std::vector<HANDLE>& handles = bequest.handles();
  if (!handles.empty()) attributes.set(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles.data(), handles.size() * sizeof job);
  GROUP_AFFINITY affinity = affinity_of(request);
  if (affinity.Mask != 0 && GetActiveProcessorGroupCount() > 1) {
    attributes.set(PROC_THREAD_ATTRIBUTE_GROUP_AFFINITY, &affinity, sizeof affinity);
  }
  startup.lpAttributeList = attributes.list();

  std::wstring line = windows::command_line(request.program, request.arguments);
  std::wstring environment;
  std::wstring folder;
  std::wstring any_desktop;
  if (account != nullptr) {
    environment = account->environment();
    folder = account->home();
    startup.StartupInfo.lpDesktop = any_desktop.data();  // the service's own is closed to users
  }
  if (request.environment != nullptr) environment = windows::environment_block(request.environment);
  if (request.folder != nullptr) folder = windows::wide(request.folder);

  // A keeper gets a console of its own, which is never shown.
  const DWORD flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT |
                      (is_detached ? CREATE_NO_WINDOW : 0);
  void* variables = environment.empty() ? nullptr : environment.data();
  const wchar_t* place = folder.empty() ? nullptr : folder.c_str();
  const BOOL inherits = handles.empty() ? FALSE : TRUE;
  PROCESS_INFORMATION started{};
  const BOOL is_started = account != nullptr
                              ? CreateProcessAsUserW(account->token(), program.c_str(), line.data(), nullptr, nullptr,
                                                     inherits, flags, variables, place, &startup.StartupInfo, &started)
                              : CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, inherits, flags,
                                               variables, place, &startup.StartupInfo, &started);
  if (!is_started) refuse(GetLastError(), file);

  const Object thread(started.hThread);
  tree.process = Object(started.hProcess);
  tree.process_id = started.dwProcessId;
  if (affinity.Mask != 0 && !SetProcessAffinityMask(started.hProcess, affinity.Mask)) {
    const DWORD error = GetLastError();
    TerminateProcess(started.hProcess, 1);
    windows::fail("cannot bind it to its processors", error);
  }
  if (request.priority >= 0) forbid_throttling(started.hProcess);
  if (request.priority != 0)
    SetPriorityClass(started.hProcess, kPriorityClasses.at(std::clamp(request.priority, -2, 2) + 2));
  ResumeThread(thread.get());
  return tree;
}

}  // namespace tessera::winsvc
