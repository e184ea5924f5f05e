#include <tessera/windows_command.hpp>

#include "manager/smpd/admin/successor.hpp"

namespace tessera::manager {

// Only the service control manager can start a service, and only once this one has ended. "smpd -restart" waits for
// that.
int hand_over_to_successor(const std::vector<std::string>& arguments) {
  const std::string program = smpd_program();
  bool is_service = false;
  std::vector<const char*> words{program.c_str()};
  for (const std::string& argument : arguments) {
    is_service |= argument == "-service";
    words.push_back(argument == "-service" ? "-restart" : argument.c_str());
  }
  words.push_back(nullptr);
  std::wstring line = windows::command_line(program, words.data());
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION started{};
  if (!CreateProcessW(windows::wide(program).c_str(), line.data(), nullptr, nullptr, !is_service,
                      is_service ? CREATE_NO_WINDOW : 0, nullptr, nullptr, &startup, &started)) {
    const DWORD error = GetLastError();
    windows::fail("cannot start " + program, error);
  }
  const windows::Object process(started.hProcess);
  const windows::Object thread(started.hThread);
  if (is_service) return 0;
  DWORD status = 1;
  WaitForSingleObject(process.get(), INFINITE);
  GetExitCodeProcess(process.get(), &status);
  return static_cast<int>(status);
}

}  // namespace tessera::manager
