#pragma once

#include <tessera/plugin.h>

#include <map>
#include <string>

#include "core/config/settings.hpp"

namespace tessera {

// What plugins see of their host. It and the settings must outlive whatever is opened with its table.
class PluginHost {
 public:
  explicit PluginHost(const Settings& settings);
  PluginHost(const PluginHost&) = delete;
  PluginHost& operator=(const PluginHost&) = delete;

  // Only before any plugin has the table.
  void set_fact(const std::string& name, std::string value) { facts_[name] = std::move(value); }

  const tessera_host* table() const { return &table_; }

 private:
  const Settings& settings_;
  std::map<std::string, std::string> facts_;
  tessera_host table_;
};

}  // namespace tessera
