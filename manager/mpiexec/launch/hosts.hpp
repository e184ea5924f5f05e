#pragma once

#include <string_view>
#include <vector>

#include "core/config/settings.hpp"

// The ways of naming hosts. A host without a number has 0 slots here. All faults throw ConfigError.
namespace tessera::manager {

// "a,b:2"
std::vector<NodeEntry> parse_host_list(std::string_view text, std::string_view origin);

// A line is "a", "a:2", "a 2" or "a slots=2".
std::vector<NodeEntry> parse_host_file(std::string_view text, std::string_view path);

// Slurm's "node[01-03,7],other" and, unless it is empty, its count for each: "2(x3),1,4".
std::vector<NodeEntry> parse_slurm_hosts(std::string_view names, std::string_view counts);

}  // namespace tessera::manager
