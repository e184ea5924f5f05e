#include "plugins/transport-ofi/fabric/library.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>
#include <stdexcept>

#include "plugins/transport-ofi/fabric/cards.hpp"

namespace tessera::ofi {
namespace {

[[noreturn]] void reject_library() {
  throw std::runtime_error(
      std::string("libfabric cannot be loaded (") + dlerror() +
      ").\n  Install it (Debian's package is libfabric1), give its path in ofi.library, or take ofi out of the setting "
      "\"transport\".");
}

template <class Function>
void look_up(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) reject_library();
}

}  // namespace

Library::Library(const std::string& file) {
  void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) reject_library();
  look_up(library, "fi_getinfo", getinfo);
  look_up(library, "fi_freeinfo", freeinfo);
  look_up(library, "fi_dupinfo", dupinfo);
  look_up(library, "fi_fabric", fabric);
  look_up(library, "fi_strerror", strerror);
}

StartupScope::StartupScope(std::string_view provider) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask_);
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, nullptr, &actions_[signal]);
  set_default("IPATH_NO_BACKTRACE", "1");

  // A cached registration can outlive its pages, and the cache's monitor patches the program's mmap and munmap.
  set("FI_MR_CACHE_MAX_COUNT", "0");
  set("FI_MR_CACHE_MONITOR", "disabled");
  // Before Linux 5.12, a write after a fork would otherwise move the parent off the pages that the card uses.
  set("FI_FORK_UNSAFE", "0");
  set("RDMAV_FORK_SAFE", "1");
  set_default("CXI_FORK_SAFE", "1");
  // Removing an address then closes its connection, and so ends its transfers.
  set("FI_AV_REMOVE_CLEANUP", "1");
  // Each step of making a connection waits for this many microseconds; libfabric's default is ten times as long.
  set_default("FI_OFI_RXM_CM_PROGRESS_INTERVAL", "1000");
  // rxm sizes its completion queue by this, and its own default asks for more entries than soft RoCE has.
  if (has_soft_roce()) set_default("FI_UNIVERSE_SIZE", "64");
  // One receive queue for all connections. Otherwise each pins 2 MiB, and rxm crashes if one closes with a message
  // unread. Its own size for that queue takes 68 MiB, although a message that finds no buffer only waits.
  set_default("FI_OFI_RXM_USE_SRX", "1");
  set_default("FI_OFI_RXM_MSG_RX_SIZE", "512");
  // Above 16 KiB rxm would add a rendezvous of its own, which doubles a message's time. Only sockets can do without.
  if (provider.starts_with("tcp")) set_default("FI_OFI_RXM_EAGER_LIMIT", std::to_string(kSocketMessageBytes).c_str());
}

StartupScope::~StartupScope() {
  for (const auto& [name, value] : variables_) value ? setenv(name, value->c_str(), 1) : unsetenv(name);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction now {};
    const bool is_taken = sigaction(signal, nullptr, &now) == 0 && now.sa_handler != actions_[signal].sa_handler;
    if (is_taken) sigaction(signal, &actions_[signal], nullptr);
  }
  pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
}

void StartupScope::set(const char* name, const char* value) {
  const char* const before = std::getenv(name);
  variables_.emplace_back(name, before != nullptr ? std::optional<std::string>(before) : std::nullopt);
  setenv(name, value, 1);
}

void StartupScope::set_default(const char* name, const char* value) {
  if (std::getenv(name) == nullptr) set(name, value);
}

}  // namespace tessera::ofi
