#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "manager/mpiexec/cli/options.hpp"
#include "manager/mpiexec/diagnostics/exit_reason.hpp"

namespace tessera::manager {

// What the ranks are to record.
profiling::Orders profiling_orders(const ProfilingOptions& options, const Settings& settings);

// Takes what the agents pass on of their ranks' records, and makes from it what the user has asked for.
class Profiler {
 public:
  using Say = std::function<void(const std::string&)>;

  // Throws ConfigError if a file cannot be written.
  Profiler(const ProfilingOptions& options, Say say);
  ~Profiler();

  void add(const World& world, std::int32_t rank, ProfileData data);
  // A rank runs on another MPI's library, and records nothing.
  void note_unseen_rank();
  // Once, with how the job has ended. It gives a failure of its own if -check does not pass or a file is incomplete.
  std::optional<ExitReason> conclude(const std::string& program, const std::optional<ExitReason>& failure);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tessera::manager
