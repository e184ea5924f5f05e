#include <tessera/windows_command.hpp>

#include <cstdlib>

#include "mpi/services/dynamic/child_process.hpp"
#include "support/os/installation.hpp"

namespace tessera::mpi {
namespace {

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  pointers.push_back(nullptr);
  return pointers;
}

windows::Object job_that_ends_with_us() {
  windows::Object job = windows::checked(CreateJobObjectW(nullptr, nullptr), "cannot make a job object");
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  return job;
}

}  // namespace

int run_installed_program(const std::string& name, const std::vector<std::string>& arguments,
                          const std::vector<Variable>& variables) {
  const std::string program = installation_prefix() + "\\bin\\" + name + ".exe";
  std::vector<std::string> words{program};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const Variable& variable : variables) entries.push_back(variable.name + '=' + variable.value);
  std::wstring line = windows::command_line(program, pointers_to(words).data());
  std::wstring environment = windows::environment_block(pointers_to(entries).data());

  const windows::Object job = job_that_ends_with_us();
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION started{};
  if (!CreateProcessW(windows::wide(program).c_str(), line.data(), nullptr, nullptr, TRUE,
                      CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT, environment.data(), nullptr, &startup, &started)) {
    const DWORD error = GetLastError();
    windows::fail("cannot start " + program, error);
  }
  const windows::Object process(started.hProcess);
  const windows::Object thread(started.hThread);
  AssignProcessToJobObject(job.get(), process.get());
  ResumeThread(thread.get());
  WaitForSingleObject(process.get(), INFINITE);
  DWORD status = 0;
  GetExitCodeProcess(process.get(), &status);
  return static_cast<int>(status);
}

// This changes both the process's variables and the C library's copy of them.
void keep_from_children(const char* variable) { _putenv_s(variable, ""); }

}  // namespace tessera::mpi
