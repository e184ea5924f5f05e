#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "manager/io/task.hpp"
#include "manager/mpiexec/context.hpp"
#include "manager/mpiexec/diagnostics/deadlock/wait_table.hpp"

namespace tessera::manager::deadlock {

// Follows a job's long waits, proves a deadlock if there is one, and explains either.
class Detector {
 public:
  using Found = std::function<void(const std::string& text, bool ends_job)>;

  // Throws ConfigError for a bad value of the setting "deadlock".
  Detector(const JobContext& context, Worlds& worlds, Found found);

  // False if the line is not about waits.
  bool hear(std::int32_t process, const pmi::Message& line);
  void rank_ended() { reconsider(); }

  // For mpictl why. The text ends with a newline.
  Task<std::string> explain();

 private:
  void reconsider();
  Task<> announce();
  Task<std::string> describe();

  JobContext context_;
  Worlds& worlds_;
  Found found_;
  DeadlockAction action_;
  WaitTable wait_table_;
  std::int64_t round_ = 0;
  std::set<std::int32_t> unconfirmed_;
  bool is_proven_ = false;
};

}  // namespace tessera::manager::deadlock
