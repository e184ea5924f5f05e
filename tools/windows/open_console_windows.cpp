// What the Start menu runs: "mpictl web", and a browser for each address that it prints. An address holds a token, so
// the browser's command line gets only the name of a private page that leads there.
#include <tessera/windows_security.hpp>

#include <objbase.h>
#include <shellapi.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

namespace tessera {
namespace {

namespace fs = std::filesystem;
using windows::Object;

void open_in_browser(const std::string& address) {
  const fs::path page = fs::temp_directory_path() / "tessera-console.html";
  const std::string name = windows::utf8(page.native());
  const std::string text =
      R"(<!DOCTYPE html><title>Tessera</title><meta http-equiv="refresh" content="0; url=)" + address + "\">\n";
  // A file that exists would keep its own access list.
  DeleteFileW(page.c_str());
  windows::Permissions permissions(L"D:P(A;;FA;;;" + windows::own_user() + L")");
  {
    const Object file(
        CreateFileW(page.c_str(), GENERIC_WRITE, 0, permissions.get(), CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr));
    DWORD count = 0;
    if (!file || !WriteFile(file.get(), text.data(), static_cast<DWORD>(text.size()), &count, nullptr)) {
      const DWORD error = GetLastError();
      windows::fail("cannot write " + name, error);
    }
  }
  SHELLEXECUTEINFOW request{.cbSize = sizeof request,
                            .fMask = SEE_MASK_NOASYNC | SEE_MASK_FLAG_NO_UI,
                            .lpFile = page.c_str(),
                            .nShow = SW_SHOWNORMAL};
  if (!ShellExecuteExW(&request)) windows::fail("cannot start a browser");
}

void pass_on(const std::string& address) {
  std::puts(address.c_str());
  std::fflush(stdout);
  try {
    open_in_browser(address);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tessera-console: %s. Open the address yourself.\n", error.what());
  }
}

DWORD run_console() {
  const fs::path mpictl = fs::path(windows::module_file(nullptr)).parent_path().parent_path() / "bin" / "mpictl.exe";
  std::wstring line = L"mpictl web";
  Object reader;
  Object writer;
  if (!CreatePipe(reader.receiver(), writer.receiver(), nullptr, 0)) windows::fail("cannot make a pipe");
  SetHandleInformation(writer.get(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  STARTUPINFOW startup{.cb = sizeof startup,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                       .hStdOutput = writer.get(),
                       .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
  PROCESS_INFORMATION started{};
  // Jobs start in the console's folder, and the Start menu's would be one in which users cannot write.
  if (!CreateProcessW(mpictl.c_str(), line.data(), nullptr, nullptr, TRUE, 0, nullptr, _wgetenv(L"USERPROFILE"),
                      &startup, &started)) {
    windows::fail("cannot start mpictl");
  }
  const Object process(started.hProcess);
  const Object thread(started.hThread);
  writer = {};

  std::string address;
  DWORD count = 0;
  for (char letter = 0; ReadFile(reader.get(), &letter, 1, &count, nullptr) && count == 1;) {
    if (letter == '\n') {
      pass_on(std::exchange(address, {}));
    } else if (letter != '\r') {
      address += letter;
    }
  }
  WaitForSingleObject(process.get(), INFINITE);
  DWORD status = 0;
  GetExitCodeProcess(process.get(), &status);
  return status;
}

}  // namespace
}  // namespace tessera

int main() {
  // The shell may hand a file to its program through COM.
  CoInitializeEx(nullptr, COINIT_APARTMENTTHREADED | COINIT_DISABLE_OLE1DDE);
  DWORD status = 1;
  try {
    status = tessera::run_console();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tessera-console: %s.\n", error.what());
  }
  if (status == 0 || status == CONTROL_C_EXIT) return 0;
  // The window would take the reason away with it.
  std::fputs("Enter closes this window.\n", stderr);
  std::getchar();
  return 1;
}
