#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Lists of hosts as Slurm and pdsh write them: "pc[01-03,07],r[1-2]n[1-4],alpha".
namespace tessera {

// No range may make a list longer than this.
constexpr std::size_t kMostRangedHosts = 1 << 16;

// In the order given. What follows a range goes with each name, so "pc[1-2]:4" gives "pc1:4" and "pc2:4". An address
// in brackets, as in "[fd00::5]:4", stays as it is. Throws std::invalid_argument, with a sentence that has no full
// stop.
std::vector<std::string> expand_host_ranges(std::string_view text);

// A list that expands to the same names in the same order. Only neighbours share a range.
std::string compress_host_names(const std::vector<std::string>& names);

}  // namespace tessera
