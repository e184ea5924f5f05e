#include <tessera/windows_command.hpp>
#include <tessera/windows_security.hpp>

#include <array>
#include <filesystem>

#include "event_log.hpp"
#include "service.hpp"

namespace tessera::winsvc {
namespace {

namespace fs = std::filesystem;

constexpr const wchar_t* kDisplayName = L"Tessera MPI process manager";
constexpr const wchar_t* kConfigVariable = L"TESSERA_CONFIG";
constexpr DWORD kFailuresForgottenAfterS = 3600;
constexpr ULONGLONG kLongestStopMs = 30'000;
constexpr DWORD kStopCheckMs = 20;

using ServiceHandle = std::unique_ptr<SC_HANDLE__, decltype(&CloseServiceHandle)>;

ServiceHandle own(SC_HANDLE handle) { return {handle, CloseServiceHandle}; }

ServiceHandle open_service_manager() {
  ServiceHandle manager = own(OpenSCManagerW(nullptr, nullptr, SC_MANAGER_CONNECT | SC_MANAGER_CREATE_SERVICE));
  if (!manager) windows::fail("cannot reach the service control manager");
  return manager;
}

// Null if it is not installed.
ServiceHandle open_service(const ServiceHandle& manager) {
  ServiceHandle service = own(OpenServiceW(manager.get(), kServiceName, SERVICE_ALL_ACCESS));
  if (!service && GetLastError() != ERROR_SERVICE_DOES_NOT_EXIST) windows::fail("cannot open the service");
  return service;
}

ServiceHandle service_we_may_control() {
  return windows::is_administrator() ? open_service(open_service_manager()) : own(nullptr);
}

// The manager starts in another folder. Empty if no file is named.
std::wstring named_settings_file() {
  const wchar_t* file = _wgetenv(kConfigVariable);
  if (file == nullptr) return L"";
  std::wstring path(UNICODE_STRING_MAX_CHARS, L'\0');
  path.resize(GetFullPathNameW(file, UNICODE_STRING_MAX_CHARS, path.data(), nullptr));
  return path;
}

void pass_settings_file_to_service() {
  const std::wstring key = LR"(SYSTEM\CurrentControlSet\Services\)" + std::wstring(kServiceName);
  RegDeleteKeyValueW(HKEY_LOCAL_MACHINE, key.c_str(), L"Environment");
  if (const std::wstring file = named_settings_file(); !file.empty()) {
    const std::wstring list = kConfigVariable + (L'=' + file) + L'\0' + L'\0';
    RegSetKeyValueW(HKEY_LOCAL_MACHINE, key.c_str(), L"Environment", REG_MULTI_SZ, list.data(),
                    static_cast<DWORD>(list.size() * sizeof(wchar_t)));
  }
}

void install(const char* const* command) {
  const ServiceHandle manager = open_service_manager();
  const std::wstring line = windows::command_line(*command, command);
  ServiceHandle service = open_service(manager);
  if (!service) {
    service = own(CreateServiceW(manager.get(), kServiceName, kDisplayName, SERVICE_ALL_ACCESS,
                                 SERVICE_WIN32_OWN_PROCESS, SERVICE_AUTO_START, SERVICE_ERROR_NORMAL, line.c_str(),
                                 nullptr, nullptr, nullptr, nullptr, nullptr));
    if (!service) windows::fail("cannot install the service");
  } else if (!ChangeServiceConfigW(service.get(), SERVICE_NO_CHANGE, SERVICE_AUTO_START, SERVICE_NO_CHANGE,
                                   line.c_str(), nullptr, nullptr, nullptr, nullptr, nullptr, nullptr)) {
    windows::fail("cannot change the service");
  }

  std::wstring purpose = L"Starts the ranks of MPI jobs on this computer, each as the user who asks for it.";
  SERVICE_DESCRIPTIONW description{purpose.data()};
  ChangeServiceConfig2W(service.get(), SERVICE_CONFIG_DESCRIPTION, &description);
  // The last is repeated, so a service with a mistake in its settings comes up within a minute of their repair.
  std::array<SC_ACTION, 3> restarts{
      {{SC_ACTION_RESTART, 2'000}, {SC_ACTION_RESTART, 10'000}, {SC_ACTION_RESTART, 60'000}}};
  SERVICE_FAILURE_ACTIONSW after_crash{
      .dwResetPeriod = kFailuresForgottenAfterS, .cActions = restarts.size(), .lpsaActions = restarts.data()};
  ChangeServiceConfig2W(service.get(), SERVICE_CONFIG_FAILURE_ACTIONS, &after_crash);
  SERVICE_FAILURE_ACTIONS_FLAG after_any_failure{.fFailureActionsOnNonCrashFailures = TRUE};
  ChangeServiceConfig2W(service.get(), SERVICE_CONFIG_FAILURE_ACTIONS_FLAG, &after_any_failure);
  pass_settings_file_to_service();
  register_event_source();
}

void remove() {
  const ServiceHandle service = open_service(open_service_manager());
  if (service && !DeleteService(service.get()) && GetLastError() != ERROR_SERVICE_MARKED_FOR_DELETE) {
    windows::fail("cannot remove the service");
  }
  unregister_event_source();
}

// Until Windows has noted that, the service can be neither started again nor removed.
void stop(const ServiceHandle& service) {
  const ULONGLONG deadline = GetTickCount64() + kLongestStopMs;
  for (SERVICE_STATUS status{}; QueryServiceStatus(service.get(), &status); Sleep(kStopCheckMs)) {
    if (status.dwCurrentState == SERVICE_STOPPED) return;
    if (GetTickCount64() > deadline) windows::fail("cannot stop the service", ERROR_SERVICE_REQUEST_TIMEOUT);
    if (status.dwCurrentState == SERVICE_RUNNING) ControlService(service.get(), SERVICE_CONTROL_STOP, &status);
  }
  windows::fail("cannot stop the service");
}

void start(const ServiceHandle& service) {
  if (!StartServiceW(service.get(), 0, nullptr) && GetLastError() != ERROR_SERVICE_ALREADY_RUNNING) {
    windows::fail("cannot start the service");
  }
}

fs::path log_file() {
  const wchar_t* own_data = _wgetenv(L"LOCALAPPDATA");
  if (own_data == nullptr)
    throw std::runtime_error("LOCALAPPDATA is not set, so there is no place for the manager's log");
  const fs::path folder = fs::path(own_data) / "Tessera";
  fs::create_directories(folder);
  return folder / "smpd.log";
}

void start_in_background(plugin::Host host, const char* const* command) {
  const fs::path path = log_file();
  SECURITY_ATTRIBUTES inherited{.nLength = sizeof inherited, .bInheritHandle = TRUE};
  const windows::Object log =
      windows::checked(CreateFileW(path.c_str(), FILE_APPEND_DATA, FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited,
                                   OPEN_ALWAYS, 0, nullptr),
                       "cannot open the manager's log");
  if (const std::wstring file = named_settings_file(); !file.empty())
    SetEnvironmentVariableW(kConfigVariable, file.c_str());
  // Whoever reads our own output would otherwise wait for the manager to end.
  for (const DWORD ours : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    SetHandleInformation(GetStdHandle(ours), HANDLE_FLAG_INHERIT, 0);
  }

  const fs::path program = windows::wide(*command);
  std::wstring line = windows::command_line(*command, command);
  STARTUPINFOW startup{
      .cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES, .hStdOutput = log.get(), .hStdError = log.get()};
  PROCESS_INFORMATION started{};
  if (!CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, CREATE_NO_WINDOW, nullptr,
                      program.parent_path().c_str(), &startup, &started)) {
    windows::fail("cannot start the manager");
  }
  CloseHandle(started.hThread);
  CloseHandle(started.hProcess);
  host.log(TESSERA_LOG_INFO, "the log is " + windows::utf8(path.native()));
}

}  // namespace

void control_service(plugin::Host host, tessera_service_action action, const char* const* command) {
  if (action == TESSERA_SERVICE_INSTALL) return install(command);
  if (action == TESSERA_SERVICE_REMOVE) return remove();
  const ServiceHandle service = service_we_may_control();
  if (action == TESSERA_SERVICE_START) return service ? start(service) : start_in_background(host, command);
  if (service) stop(service);
}

}  // namespace tessera::winsvc
