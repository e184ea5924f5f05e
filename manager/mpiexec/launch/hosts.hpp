#pragma once

#include <string_view>
#include <vector>

#include "manager/mpiexec/cli/options.hpp"

// The ways of naming hosts. A host without a number has one slot. All faults throw ConfigError.
namespace tessera::manager {

// "a,b:2,c:*,pc[01-03,07]:4"
std::vector<Host> parse_host_list(std::string_view text, std::string_view origin);

// A line is "a", "a:2", "a 2" or "a slots=2", and then perhaps "max-slots=4". The host may be a range.
std::vector<Host> parse_host_file(std::string_view text, std::string_view path);

// Slurm's "node[01-03,7],other" and, unless it is empty, its count for each: "2(x3),1,4".
std::vector<Host> parse_slurm_hosts(std::string_view names, std::string_view counts);

// LSF's LSB_MCPU_HOSTS: "a 2 b 4".
std::vector<Host> parse_lsf_hosts(std::string_view text);

// Grid Engine's PE_HOSTFILE. A line is "HOST SLOTS QUEUE PROCESSORS".
std::vector<Host> parse_grid_engine_hosts(std::string_view text, std::string_view path);

// Whether the name is this machine's, with or without a domain.
bool names_this_machine(std::string_view name);

}  // namespace tessera::manager
