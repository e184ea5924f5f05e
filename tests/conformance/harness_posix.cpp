#include <dlfcn.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <filesystem>
#include <stdexcept>

#include "harness.hpp"

namespace tessera::conformance {

const tessera_plugin& load_plugin(const std::string& path) {
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "tessera_plugin_entry") : nullptr;
  if (entry == nullptr) throw std::runtime_error(dlerror());
  return *reinterpret_cast<decltype(&tessera_plugin_entry)>(entry)();
}

bool becomes_ready(std::intptr_t handle, std::chrono::milliseconds time) {
  pollfd watched{static_cast<int>(handle), POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(time.count())) > 0;
}

bool may_copy_between_processes() {
  char byte = 0;
  const iovec place{&byte, 1};
  return process_vm_readv(getpid(), &place, 1, &place, 1, 0) == 1;
}

}  // namespace tessera::conformance
