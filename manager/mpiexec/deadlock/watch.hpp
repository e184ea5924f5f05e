#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <set>
#include <string>

#include "manager/mpiexec/deadlock/census.hpp"
#include "manager/mpiexec/deadlock/source_lines.hpp"
#include "manager/mpiexec/route.hpp"

namespace tessera::manager::deadlock {

// Follows a job's long waits, proves a deadlock if there is one, and explains either.
class Watch {
 public:
  struct Events {
    std::function<void(std::int32_t process, const pmi::Message&)> tell_rank;
    std::function<void(const std::string& text, bool ends_job)> found;
  };

  // Throws ConfigError for a bad value of the setting "deadlock".
  Watch(const RouteContext& context, const std::deque<World>& worlds, Events events);

  // False if the line is not about waits.
  bool hear(std::int32_t process, const pmi::Message& line, std::size_t running_ranks);
  void rank_ended(std::size_t running_ranks) { reconsider(running_ranks); }

  // For mpictl why. The text ends with a newline.
  void explain(std::function<void(const std::string&)> done);

 private:
  void reconsider(std::size_t running_ranks);
  void announce();
  void describe(std::function<void(const std::string&)> done);

  RouteContext context_;
  Events events_;
  DeadlockAction action_;
  Census census_;
  std::int64_t round_ = 0;
  std::set<std::int32_t> unconfirmed_;
  bool is_proven_ = false;
  std::list<std::optional<SourceSearch>> searches_;
};

}  // namespace tessera::manager::deadlock
