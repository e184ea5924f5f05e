#include <windows.h>

#include <filesystem>
#include <system_error>

#include "harness.hpp"

namespace tessera::conformance {

const tessera_plugin& load_plugin(const std::string& path) {
  const HMODULE library = LoadLibraryW(std::filesystem::absolute(path).make_preferred().c_str());
  const FARPROC entry = library != nullptr ? GetProcAddress(library, "tessera_plugin_entry") : nullptr;
  if (entry == nullptr) throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
  return *reinterpret_cast<const tessera_plugin* (*)()>(reinterpret_cast<void (*)()>(entry))();
}

bool becomes_ready(std::intptr_t handle, std::chrono::milliseconds time) {
  return WaitForSingleObject(reinterpret_cast<HANDLE>(handle), static_cast<DWORD>(time.count())) == WAIT_OBJECT_0;
}

bool may_copy_between_processes() { return true; }

}  // namespace tessera::conformance
