#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "manager/io/supervisor.hpp"
#include "manager/io/task.hpp"

namespace tessera::mpictl::console {

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

// The console does all through this installation's own commands, so it has its user's rights and no more.
class Children {
 public:
  enum class Mode : unsigned char {
    apart,     // stdout and stderr
    joined,    // both are in `output`
    detached,  // as `apart`, and what it leaves running outlives the console
  };

  Children(manager::EventLoop& loop, Settings& settings);

  // The first word is the command's name. One that cannot start, or passes a limit, gets a status and a reason too.
  manager::Task<Outcome> run(std::vector<std::string> words, Mode mode, int seconds);
  // Callers share one run, and its outcome for a moment more, so that more pages ask no more of the lab.
  manager::Task<Outcome> poll(std::vector<std::string> words);
  // For when something has changed.
  void forget_polls() { polls_.clear(); }

 private:
  struct SharedRun {
    std::optional<Outcome> outcome;
    std::chrono::steady_clock::time_point stale_at;
    manager::Condition ended;
  };

  manager::EventLoop& loop_;
  // Never destroyed, since that would kill the detached jobs. The other children end with this process.
  manager::ProcessSupervisor& supervisor_;
  std::map<std::vector<std::string>, std::shared_ptr<SharedRun>> polls_;
  int running_ = 0;
};

}  // namespace tessera::mpictl::console
