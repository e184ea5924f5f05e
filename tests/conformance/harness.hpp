// What the suites of all kinds share. A suite runs as: KIND-conformance PLUGIN_FILE [[wrong:]PLUGIN.SETTING=VALUE...]
#pragma once

#include <tessera/plugin.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>

namespace tessera::conformance {

using Texts = std::map<std::string, std::string>;

// Only a plugin that is broken takes this long.
constexpr std::chrono::seconds kPatience{30};

const tessera_plugin& plugin_under_test();
// Those of the command line that start with "wrong:".
const Texts& wrong_settings();

// The members that an older plugin lacks are null.
template <class Table>
Table table_under_test() {
  Table table{};
  std::memcpy(&table, &plugin_under_test(), std::min<std::size_t>(plugin_under_test().size, sizeof table));
  return table;
}

// Its settings are the plugin's defaults, then those of the command line, then `settings`.
class TestHost {
 public:
  explicit TestHost(const Texts& settings = {}, Texts facts = {{TESSERA_FACT_NODE_ADDRESSES, ""}});
  TestHost(const TestHost&) = delete;
  TestHost& operator=(const TestHost&) = delete;

  const tessera_host* table() const { return &table_; }

 private:
  Texts settings_;
  Texts facts_;
  tessera_host table_;
};

// Throws std::runtime_error.
const tessera_plugin& load_plugin(const std::string& path);
// Whether a descriptor becomes readable, or a Windows event signalled, within that time.
bool becomes_ready(std::intptr_t handle, std::chrono::milliseconds time);
// A container's filter may forbid the system calls.
bool may_copy_between_processes();

}  // namespace tessera::conformance
