#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "manager/mpiexec/routes/remote_command.hpp"
#include "manager/mpiexec/routes/route.hpp"

namespace tessera::manager {

// A route on which another program, run once for each host, starts the agents.
class CommandRoute : public Route {
 public:
  CommandRoute(const JobContext& context, const char* usual_program, double deadline_seconds);

  Task<std::vector<AgentLink>> start_agents(JobSummary job, std::vector<NodeShare> shares) final;
  Task<> wind_down() final;
  bool needs_heartbeats() const final { return true; }

 protected:
  virtual bool is_this_machine(const std::string& host) const = 0;
  // Before the program is run for some hosts. Throws std::runtime_error.
  virtual Task<> prepare(std::string /*job_id*/) { co_return; }
  // For a program that does not itself keep others from altering what it forwards.
  virtual std::optional<Munge> munge_for(const std::string& /*host*/) const { return std::nullopt; }
  virtual std::vector<std::string> arguments(const std::string& host, bool may_ask) const = 0;
  // The program's, as NAME=VALUE; nothing for mpiexec's own.
  virtual std::optional<std::vector<std::string>> environment() const { return std::nullopt; }
  // Whether to try again, letting it ask at the terminal.
  virtual bool should_ask(const RemoteCommand::Outcome& /*failure*/) const { return false; }
  // Its first line. What the program said follows.
  virtual std::string explain(const std::string& host, const RemoteCommand::Outcome& failure) const = 0;

  const JobContext& context() const { return context_; }

 private:
  struct Attempt {
    std::string host;
    AgentLink agent;
    bool needs_terminal = false;
  };

  Task<> start_agent(Attempt& attempt, bool may_ask);

  JobContext context_;
  std::string program_;
  double deadline_seconds_;
  Streams streams_;
  std::list<RemoteCommand> commands_;
  bool is_starting_ = false;
  bool is_winding_down_ = false;
};

}  // namespace tessera::manager
