// The installer's own steps. They run as SYSTEM, and leave the work on the service to smpd.exe. A DLL, unlike a
// program, can take the password from the installer without its standing in a command line.
#include <tessera/windows_command.hpp>

#include <msi.h>
#include <msiquery.h>
#include <tlhelp32.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <vector>

#include "tools/windows/installer/environment.hpp"
#include "tools/windows/installer/folder.hpp"

namespace tessera::installer {
namespace {

namespace fs = std::filesystem;
using windows::Object;

constexpr const char* kServiceRule = "Tessera smpd";
constexpr const char* kRanksRule = "Tessera ranks";
constexpr const char* kTrustedNetworks = "profile=domain,private";

// What make-msi passes: "FOLDER|PORTS|NODES|PHRASE", of which only the last may hold a bar.
struct Request {
  fs::path folder;
  std::string ports;
  std::string nodes;
  std::string phrase;

  fs::path smpd() const { return folder / "bin" / "smpd.exe"; }
  fs::path settings() const { return folder / "etc" / "mpich.yaml"; }
  fs::path password() const { return folder / "etc" / "password"; }
};

Request request_of(MSIHANDLE installation) {
  std::wstring data(1 << 16, L'\0');
  auto length = static_cast<DWORD>(data.size());
  if (MsiGetPropertyW(installation, L"CustomActionData", data.data(), &length) != ERROR_SUCCESS) {
    throw std::runtime_error("NODES and PHRASE are too long.");
  }
  MsiSetPropertyW(installation, L"CustomActionData", nullptr);  // or it might reach the log
  std::string rest = windows::utf8(data.c_str());
  const auto next = [&] {
    std::string field = rest.substr(0, rest.find('|'));
    rest.erase(0, field.size() + 1);
    return field;
  };
  const fs::path folder = windows::wide(next());
  return {folder.has_filename() ? folder : folder.parent_path(), next(), next(), rest};
}

void tell(MSIHANDLE installation, INSTALLMESSAGE kind, const std::string& text) {
  const MSIHANDLE record = MsiCreateRecord(1);
  MsiRecordSetStringW(record, 0, L"Tessera: [1]");
  MsiRecordSetStringW(record, 1, windows::wide(text).c_str());
  MsiProcessMessage(installation, kind, record);
  MsiCloseHandle(record);
}

// A silent installation shows no message and as a rule keeps no log, so a warning goes to the event log too.
void warn(MSIHANDLE installation, const std::string& text) {
  constexpr DWORD kPlainText = 1;  // the service's one message
  if (HANDLE source = RegisterEventSourceW(nullptr, L"tessera-smpd")) {
    const std::wstring message = windows::wide(text);
    const wchar_t* words = message.c_str();
    ReportEventW(source, EVENTLOG_WARNING_TYPE, 0, kPlainText, nullptr, 1, 0, &words, nullptr);
    DeregisterEventSource(source);
  }
  tell(installation, INSTALLMESSAGE_WARNING, text);
}

struct Pipe {
  Object reader;
  Object writer;
  Pipe() {
    if (!CreatePipe(reader.receiver(), writer.receiver(), nullptr, 1 << 18)) windows::fail("cannot make a pipe");
  }
};

HANDLE inheritable(const Object& object) {
  SetHandleInformation(object.get(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  return object.get();
}

// Throws what the program said, if it fails.
void run(const fs::path& program, const std::vector<std::string>& arguments, const std::string& input = "") {
  const std::string name = windows::utf8(program.native());
  std::vector<const char*> words{name.c_str()};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  std::wstring line = windows::command_line(name, words.data());

  Pipe in;
  Pipe out;
  DWORD count = 0;
  if (!input.empty()) WriteFile(in.writer.get(), input.data(), static_cast<DWORD>(input.size()), &count, nullptr);
  in.writer = {};
  STARTUPINFOW startup{.cb = sizeof startup,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdInput = inheritable(in.reader),
                       .hStdOutput = inheritable(out.writer),
                       .hStdError = out.writer.get()};
  PROCESS_INFORMATION started{};
  if (!CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, CREATE_NO_WINDOW, nullptr, nullptr,
                      &startup, &started)) {
    const DWORD error = GetLastError();
    windows::fail("cannot start " + name, error);
  }
  const Object process(started.hProcess);
  const Object thread(started.hThread);
  out.writer = {};

  std::string said;
  for (std::array<char, 512> text{}; ReadFile(out.reader.get(), text.data(), text.size(), &count, nullptr);) {
    said.append(text.data(), count);
  }
  WaitForSingleObject(process.get(), INFINITE);
  DWORD status = 0;
  GetExitCodeProcess(process.get(), &status);
  if (status != 0)
    throw std::runtime_error(said.empty() ? name + " ended with status " + std::to_string(status) : said);
}

// A machine whose firewall is switched off, or is another maker's, still gets its installation.
void change_firewall(MSIHANDLE installation, const char* verb, const std::string& name,
                     std::vector<std::string> rule = {}) {
  std::array<wchar_t, MAX_PATH> system{};
  GetSystemDirectoryW(system.data(), system.size());
  rule.insert(rule.begin(), {"advfirewall", "firewall", verb, "rule", "name=" + name});
  try {
    run(fs::path(system.data()) / "netsh.exe", rule);
  } catch (const std::exception& error) {
    warn(installation,
         "the firewall's rule \"" + name + "\" could not be changed. See to it yourself. netsh said: " + error.what());
  }
}

// Ranks are users' programs, which no rule can name, so they get a range of ports. Only the local subnet is let in.
void make_first_settings(MSIHANDLE installation, const Request& request) {
  fs::create_directories(request.settings().parent_path());
  fs::copy_file(request.folder / "share" / "mpich.yaml", request.settings());
  std::ofstream(request.settings(), std::ios::app | std::ios::binary)
      << "\n# The firewall's rule \"Tessera ranks\" lets these ports in.\ntcp:\n  ports: " << request.ports << '\n';

  const auto allow = [&](const char* name, const std::string& what) {
    change_firewall(installation, "add", name,
                    {"dir=in", "action=allow", "protocol=TCP", "remoteip=localsubnet", kTrustedNetworks, what});
  };
  allow(kServiceRule, "program=" + windows::utf8(request.smpd().native()));
  allow(kRanksRule, "localport=" + request.ports);
}

std::vector<std::string> set_hosts_command(const std::string& nodes) {
  constexpr const char* kSeparators = " ;";  // smpd knows which commas lie within a range
  std::vector<std::string> words{"-sethosts"};
  for (std::size_t start = 0; (start = nodes.find_first_not_of(kSeparators, start)) != std::string::npos;) {
    start += words.emplace_back(nodes.substr(start, nodes.find_first_of(kSeparators, start) - start)).size();
  }
  return words;
}

// An upgrade finds the settings and the password in place, since neither is a file of the installer's.
void configure(MSIHANDLE installation, const Request& request) {
  require_safe(request.smpd());
  if (fs::exists(request.settings())) {
    // Those of version 0.1 hold on public networks too.
    for (const char* name : {kServiceRule, kRanksRule})
      change_firewall(installation, "set", name, {"new", kTrustedNetworks});
  } else {
    make_first_settings(installation, request);
  }
  publish_installation(request.folder);
  if (!request.phrase.empty()) run(request.smpd(), {"-setphrase"}, request.phrase + '\n');
  if (!request.nodes.empty()) run(request.smpd(), set_hosts_command(request.nodes));
  if (fs::exists(request.password())) return run(request.smpd(), {"-install"});
  tell(installation, INSTALLMESSAGE_INFO, "without PHRASE there is no service. Add it later with: smpd -install");
}

void unconfigure(MSIHANDLE installation, const Request& request) {
  try {
    run(request.smpd(), {"-remove"});
  } catch (const std::exception& error) {
    tell(installation, INSTALLMESSAGE_INFO, error.what());
  }
  for (const char* name : {kServiceRule, kRanksRule}) change_firewall(installation, "delete", name);
  withdraw_installation(request.folder);
  std::error_code still_there;
  for (const fs::path& own : {request.password(), request.settings(), request.folder / "etc"})
    fs::remove(own, still_there);
  fs::remove_all(request.folder / "var", still_there);
}

// Windows replaces no program that runs, so an upgrade has to stop the service. The installed smpd may be of any
// release, which is why the processes are looked at.
void require_idle(MSIHANDLE /*installation*/, const Request& /*request*/) {
  const Object processes =
      windows::checked(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0), "cannot list the processes");
  PROCESSENTRY32W entry{.dwSize = sizeof entry};
  for (BOOL more = Process32FirstW(processes.get(), &entry); more; more = Process32NextW(processes.get(), &entry)) {
    for (const wchar_t* name : {L"tessera-agent.exe", L"mpiexec.exe", L"mpirun.exe"}) {
      if (_wcsicmp(entry.szExeFile, name) == 0)
        throw std::runtime_error("a job is running, and an upgrade would end it. Try again later, or add ENDJOBS=1.");
    }
  }
}

UINT perform(MSIHANDLE installation, void (*step)(MSIHANDLE, const Request&)) {
  try {
    step(installation, request_of(installation));
    return ERROR_SUCCESS;
  } catch (const std::exception& error) {
    tell(installation, INSTALLMESSAGE_ERROR, error.what());
    return ERROR_INSTALL_FAILURE;
  }
}

}  // namespace

extern "C" __declspec(dllexport) UINT WINAPI tessera_require_idle(MSIHANDLE installation) {
  return perform(installation, require_idle);
}

extern "C" __declspec(dllexport) UINT WINAPI tessera_claim_folder(MSIHANDLE installation) {
  return perform(installation, [](MSIHANDLE, const Request& request) { claim_folder(request.folder); });
}

extern "C" __declspec(dllexport) UINT WINAPI tessera_reclaim_folder(MSIHANDLE installation) {
  return perform(installation, [](MSIHANDLE, const Request& request) { reclaim_folder(request.folder); });
}

extern "C" __declspec(dllexport) UINT WINAPI tessera_configure(MSIHANDLE installation) {
  return perform(installation, configure);
}

extern "C" __declspec(dllexport) UINT WINAPI tessera_unconfigure(MSIHANDLE installation) {
  return perform(installation, unconfigure);
}

}  // namespace tessera::installer
