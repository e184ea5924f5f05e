#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "manager/agent/lone_programs.hpp"
#include "protocol/inside_rank.hpp"
#include "protocol/job_variables.hpp"
#include "support/os/process_tree.hpp"

namespace tessera::manager {
namespace {

// The file shows the variables with which the process was started.
bool lacks_job_variables(std::int64_t process) {
  const std::string variables = '\0' + process_file(process, "environ");
  const auto is_set = [&](const char* name) {
    return variables.find(fmt::format("{}{}=", '\0', name)) != std::string::npos;
  };
  return !is_set(kPmiDescriptorVariable) && !is_set(kInsideRankVariable);
}

bool has_mpi_library(std::int64_t process) {
  const std::string mappings = process_file(process, "maps");
  return std::ranges::any_of(std::array{"/libmpi.so", "/libmpich.so", "/libmpi_abi.so"},
                             [&](const char* name) { return mappings.find(name) != std::string::npos; });
}

// In the middle of an exec a process shows no variables, so they are read again.
bool is_lone_program(std::int64_t process) {
  return lacks_job_variables(process) && has_mpi_library(process) && lacks_job_variables(process);
}

}  // namespace

void LonePrograms::look_after(double seconds) {
  timer_.start(seconds, [this, seconds] {
    if (!is_any_rank_awaited_() || has_seen_any()) return;
    has_seen_any_ = std::ranges::any_of(descendants(), is_lone_program);
    look_after(std::min(2 * seconds, kLongestIntervalSeconds));
  });
}

}  // namespace tessera::manager
