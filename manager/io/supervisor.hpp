#pragma once

#include <tessera/launcher.h>

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/config/settings.hpp"
#include "core/plugin/plugin_host.hpp"
#include "manager/io/event_loop.hpp"

namespace tessera::manager {

// A tessera_spawn_request that owns its texts.
struct ChildRequest {
  std::string program;
  std::vector<std::string> arguments;  // from argv[0]
  std::optional<std::vector<std::string>> environment;
  std::optional<std::string> folder;
  std::array<std::intptr_t, 3> standard{Handle::kNone, Handle::kNone, Handle::kNone};
  std::intptr_t shared = Handle::kNone;
  std::vector<std::uint32_t> cpus;
  std::int32_t priority = 0;
  std::uint32_t flags = 0;
  const tessera_account* account = nullptr;
};

// what() is only the system's reason.
class SpawnError : public std::runtime_error {
 public:
  SpawnError(const char* reason, bool missing) : std::runtime_error(reason), missing_(missing) {}
  bool program_is_missing() const { return missing_; }

 private:
  bool missing_;
};

// This process's children, through the launcher that the settings name. There is at most one, made before any thread
// starts. Destroying it kills every tree.
class ProcessSupervisor {
 public:
  using Ended = std::function<void(const tessera_exit&)>;

  ProcessSupervisor(EventLoop& loop, Settings& settings);
  ProcessSupervisor(const ProcessSupervisor&) = delete;
  ProcessSupervisor& operator=(const ProcessSupervisor&) = delete;
  ~ProcessSupervisor();

  // Throws SpawnError.
  tessera_child spawn(const ChildRequest& request, Ended ended);
  void signal(tessera_child child, tessera_signal signal) { launcher_.signal(instance_, child, signal); }
  void sweep() { launcher_.sweep(instance_); }

  const tessera_launcher& launcher() const { return launcher_; }
  const tessera_host* host() const { return host_.table(); }

 private:
  void reap();

  tessera_launcher launcher_;
  PluginHost host_;
  tessera_keeper* instance_ = nullptr;
  std::map<tessera_child, Ended> children_;
  std::optional<Watch> watch_;
};

}  // namespace tessera::manager
