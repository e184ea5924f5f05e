#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.hpp"
#include "manager/io/event_loop.hpp"

namespace tessera::manager {

// Changes to the settings of a running manager, which listens on `port`. Each replaces the last of its files, or throws
// and leaves that as it is if the manager could not go on, or could not start again, with the result.
class SettingsChange {
 public:
  SettingsChange(EventLoop& loop, std::vector<std::string> files, int port);

  // Without a value, it goes back to its default. Tells whether the change has to wait for a restart.
  bool set(const std::string& name, const std::optional<std::string>& value) const;
  void set_hosts(const std::vector<NodeEntry>& nodes) const;

 private:
  Settings settings_with(const std::string& text) const;
  Settings checked(const std::string& text) const;
  void store(const std::string& text) const;

  EventLoop& loop_;
  std::vector<std::string> files_;
  int port_;
  std::string text_;
};

}  // namespace tessera::manager
