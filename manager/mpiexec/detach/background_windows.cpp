#include <tessera/windows_command.hpp>

#include <array>

#include "core/log/log.hpp"
#include "manager/io/pipes.hpp"
#include "manager/mpiexec/detach/background.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

// Followed by the numbers of two pipes: one brings the handover, and the other releases the first process.
constexpr const char* kSecondProcessWord = "--detached-through";

HANDLE native(const Handle& handle) { return windows::as_handle(handle.get()); }

bool own_job_object_kills() {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &limits, sizeof limits, nullptr);
  return (limits.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE) != 0;
}

// It inherits only these: its input, its output and the two pipes.
windows::Object start_self(std::array<HANDLE, 4> handles) {
  for (const HANDLE handle : handles) SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  SIZE_T bytes = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &bytes);
  std::vector<std::byte> memory(bytes);
  auto* const list = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(memory.data());
  if (!InitializeProcThreadAttributeList(list, 1, 0, &bytes)) windows::fail("cannot describe a process");
  const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&DeleteProcThreadAttributeList)> owner(
      list, DeleteProcThreadAttributeList);
  if (!UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles.data(), sizeof handles, nullptr,
                                 nullptr))
    windows::fail("cannot describe a process");
  STARTUPINFOEXW startup{{.cb = sizeof startup,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = handles[0],
                          .hStdOutput = handles[1],
                          .hStdError = handles[1]},
                         list};

  const std::wstring program = windows::module_file(nullptr);
  const std::string name = windows::utf8(program);
  const std::string from = std::to_string(windows::as_number(handles[2]));
  const std::string to = std::to_string(windows::as_number(handles[3]));
  const std::array<const char*, 5> words{name.c_str(), kSecondProcessWord, from.c_str(), to.c_str(), nullptr};
  PROCESS_INFORMATION started{};
  // Its console is its own and is never shown, so closing ours does not reach it.
  const auto start = [&](DWORD flags) {
    std::wstring line = windows::command_line(name, words.data());
    return CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE,
                          flags | CREATE_NO_WINDOW | EXTENDED_STARTUPINFO_PRESENT, nullptr, nullptr,
                          &startup.StartupInfo, &started);
  };
  if (!start(CREATE_BREAKAWAY_FROM_JOB)) {
    if (!start(0)) windows::fail("cannot start mpiexec in the background");
    if (own_job_object_kills())
      log::warning(
          "the program that started mpiexec lets no process leave its job object, so the job ends when that does.");
  }
  CloseHandle(started.hThread);
  return windows::Object(started.hProcess);
}

}  // namespace

Departure start_second_process(const Handle& input, const Handle& output, const std::string& handover) {
  PipeEnds down = pipe_between_children();
  PipeEnds up = pipe_between_children();
  const windows::Object process = start_self({native(input), native(output), native(down.theirs), native(up.ours)});
  down.theirs = {};
  up.ours = {};
  DWORD count = 0;
  WriteFile(native(down.ours), handover.data(), static_cast<DWORD>(handover.size()), &count, nullptr);
  down.ours = {};
  if (char released = 0; ReadFile(native(up.theirs), &released, 1, &count, nullptr)) return {};
  WaitForSingleObject(process.get(), INFINITE);
  DWORD status = 1;
  GetExitCodeProcess(process.get(), &status);
  return {.status = static_cast<int>(status)};
}

std::optional<Inheritance> inheritance_in(const std::vector<std::string>& words) {
  if (words.size() != 3 || words[0] != kSecondProcessWord) return std::nullopt;
  const Handle from(parse_integer(words[1]).value_or(Handle::kNone));
  Inheritance inheritance{Handle(parse_integer(words[2]).value_or(Handle::kNone))};
  SetHandleInformation(native(inheritance.caller), HANDLE_FLAG_INHERIT, 0);
  std::array<char, 4096> block{};
  for (DWORD count = 0; ReadFile(native(from), block.data(), block.size(), &count, nullptr) && count > 0;)
    inheritance.handover.append(block.data(), count);
  return inheritance;
}

bool release_first_process(Handle caller) {
  DWORD count = 0;
  return WriteFile(native(caller), "", 1, &count, nullptr) != 0;
}

StandardInput examine_standard_input() {
  const HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  const auto copy = [input] { return Handle::duplicate(windows::as_number(input)); };
  if (GetFileType(input) == FILE_TYPE_PIPE) {
    DWORD waiting = 0;
    PeekNamedPipe(input, nullptr, 0, nullptr, &waiting, nullptr);
    return {.own_copy = copy(), .has_bytes_waiting = waiting > 0};
  }
  if (GetFileType(input) != FILE_TYPE_DISK) return {};
  windows::Object file(ReOpenFile(input, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, 0));
  if (!file) return {copy(), true};
  LARGE_INTEGER position{};
  SetFilePointerEx(input, position, &position, FILE_CURRENT);
  SetFilePointerEx(file.get(), position, nullptr, FILE_BEGIN);
  return {Handle(windows::as_number(file.release())), true};
}

}  // namespace tessera::manager
