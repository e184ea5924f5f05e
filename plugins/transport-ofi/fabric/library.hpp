// libfabric itself. It is loaded only when the transport opens: tools load every plugin to list its settings, and
// libraries that libfabric brings take over signals as they load.
#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tessera::ofi {

// With sockets each message costs system calls. This holds 64 KiB of data with all its headers.
inline constexpr std::size_t kSocketMessageBytes = 68 << 10;

// The rest of the interface is inline, and calls through the objects that these give.
struct Library {
  // It is never unloaded. Throws.
  explicit Library(const std::string& file);

  decltype(&fi_getinfo) getinfo;
  decltype(&fi_freeinfo) freeinfo;
  decltype(&fi_dupinfo) dupinfo;
  decltype(&fi_fabric) fabric;
  decltype(&fi_strerror) strerror;
};

// Stands while libfabric loads and starts. It sets the variables that are the only way to configure libfabric, and
// blocks signals, so that a provider's threads take none. Afterwards the program has its own variables and signal
// handlers again.
class StartupScope {
 public:
  explicit StartupScope(std::string_view provider);
  ~StartupScope();
  StartupScope(const StartupScope&) = delete;
  StartupScope& operator=(const StartupScope&) = delete;

 private:
  void set(const char* name, const char* value);
  void set_default(const char* name, const char* value);

  std::vector<std::pair<const char*, std::optional<std::string>>> variables_;
  std::array<struct sigaction, NSIG> actions_{};
  sigset_t mask_{};
};

}  // namespace tessera::ofi
