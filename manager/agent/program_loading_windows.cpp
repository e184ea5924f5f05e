// Windows looks for a DLL beside the program, in the DLL directory if there is one, in its own folders, in the working
// folder, and last along the PATH. Microsoft's msmpi.dll may lie in any of them.
#include "manager/agent/program_loading.hpp"

#include <fmt/format.h>

#include <array>
#include <tessera/windows_program.hpp>

#include "manager/os/program_search.hpp"
#include "support/os/installation.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr const wchar_t* kMicrosoftsName = L"msmpi.dll";

constexpr auto kUnservedLibraries = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"IMPI.DLL", "Intel MPI"},
    {"IMPIMT.DLL", "Intel MPI"},
    {"MPICH2MPI.DLL", "MPICH2"},
    {"MPICH2.DLL", "MPICH2"},
    {"FMPICH2.DLL", "MPICH2"},
    {"FMPICH2G.DLL", "MPICH2"},
    {"FMPICH2S.DLL", "MPICH2"},
    {"MPICH.DLL", "MPICH 1"},
});

std::string own_folder() { return installation_prefix() + "\\bin"; }

// The first msmpi.dll in these folders, unless there is none or it is a Tessera's.
std::string foreign_library_in(const std::wstring& folders) {
  const std::wstring path = windows::find_in_folders(folders, kMicrosoftsName);
  if (path.empty()) return {};
  const HMODULE module = LoadLibraryExW(path.c_str(), nullptr, DONT_RESOLVE_DLL_REFERENCES);
  if (module == nullptr) return {};  // A program passes over one of 32 bits too.
  const bool is_ours = GetProcAddress(module, "MPIR_Add_fortran_variables") != nullptr;
  FreeLibrary(module);
  return is_ours ? std::string() : windows::utf8(path);
}

std::string foreign_system_library() {
  std::array<wchar_t, MAX_PATH> system{};
  std::array<wchar_t, MAX_PATH> root{};
  GetSystemDirectoryW(system.data(), MAX_PATH);
  GetWindowsDirectoryW(root.data(), MAX_PATH);
  return foreign_library_in(std::wstring(system.data()) + L';' + root.data());
}

// Not every system passes the DLL directory on, so a child is asked.
bool do_children_get_our_library() {
  const std::wstring probe = windows::wide(installation_prefix() + "\\libexec\\tessera-dll-probe.exe");
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION started{};
  if (!CreateProcessW(probe.c_str(), nullptr, nullptr, nullptr, FALSE, DETACHED_PROCESS, nullptr, nullptr, &startup,
                      &started)) {
    return false;
  }
  const windows::Object process(started.hProcess);
  const windows::Object thread(started.hThread);
  WaitForSingleObject(process.get(), INFINITE);
  DWORD code = 1;
  GetExitCodeProcess(process.get(), &code);
  return code == 0;
}

[[noreturn]] void refuse_library(const std::string& program, const std::string& library, const std::string& advice) {
  throw ProgramError(1, fmt::format("\"{}\" would load Microsoft's {}, whose ranks Tessera cannot start. {}", program,
                                    library, advice));
}

}  // namespace

void choose_mpi_library(Environment& environment, bool keeps_mpi) {
  if (keeps_mpi) return;
  const std::string path = environment.find("PATH").value_or("");
  // mpi4py looks here.
  environment.set("MSMPI_BIN", own_folder() + '\\');
  // Should Microsoft's library load after all, this makes its MPI_Init fail. Each rank would think itself alone.
  environment.set("PMI_KVS", "tessera");
  if (!foreign_system_library().empty()) {
    // Children inherit this. It takes the working folder out of their search, so the PATH has to name that.
    SetDllDirectoryW(windows::wide(own_folder()).c_str());
    environment.set("PATH", ".;" + path);
  } else if (!foreign_library_in(windows::wide(path)).empty()) {
    environment.set("PATH", own_folder() + ';' + path);
  }
}

void check_mpi_library(const std::string& program, const Environment& environment) {
  const std::wstring file = windows::wide(program);
  bool needs_msmpi = false;
  for (const auto& dll : windows::needed_dlls(file, windows::wide(environment.find("PATH").value_or("")))) {
    const std::string name = upper_case(dll.name);
    needs_msmpi |= name == "MSMPI.DLL";
    for (const auto& [library, vendor] : kUnservedLibraries) {
      if (name != library) continue;
      throw ProgramError(1, fmt::format("\"{}\" needs {}, so it was built for {}. On Windows, Tessera runs programs "
                                        "that were built for itself or for Microsoft MPI.",
                                        program, dll.name, vendor));
    }
  }
  if (!needs_msmpi) return;

  const std::wstring folder = file.substr(0, file.find_last_of(L"\\/") + 1);
  if (!windows::find_in_folders(folder, kMicrosoftsName).empty()) {
    const std::string beside = foreign_library_in(folder);
    if (!beside.empty()) refuse_library(program, beside, "Delete or rename that file.");
  } else if (const std::string systems = foreign_system_library(); !systems.empty() && !do_children_get_our_library()) {
    refuse_library(program, systems,
                   fmt::format("Remove Microsoft MPI, or copy {}\\msmpi.dll beside the program.", own_folder()));
  }
}

}  // namespace tessera::manager
