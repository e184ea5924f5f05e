#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "manager/mpiexec/remote_command.hpp"
#include "manager/mpiexec/route.hpp"

namespace tessera::manager {

// A route on which another program, run once for each host, starts the agents.
class CommandRoute : public Route {
 public:
  CommandRoute(const RouteContext& context, const char* usual_program, double deadline_seconds);

  void start_agents(JobSummary job, std::vector<NodeShare> shares,
                    std::function<void(std::vector<AgentLink>)> done) final;
  void wind_down(std::function<void()> done) final;

 protected:
  virtual bool is_this_machine(const std::string& host) const = 0;
  virtual std::vector<std::string> arguments(const std::string& host, bool may_ask) const = 0;
  // The program's, as NAME=VALUE; nothing for mpiexec's own.
  virtual std::optional<std::vector<std::string>> environment() const { return std::nullopt; }
  // Whether to try again, letting it ask at the terminal.
  virtual bool should_ask(const RemoteCommand::Failure& /*failure*/) const { return false; }
  // Its first line. What the program said follows.
  virtual std::string explain(const std::string& host, const RemoteCommand::Failure& failure) const = 0;

  const RouteContext& context() const { return context_; }

 private:
  void start_agent(std::size_t index, bool may_ask);
  void failed(std::size_t index, bool has_asked, const RemoteCommand::Failure& failure);
  void settle_one();
  void check_wound_down();

  RouteContext context_;
  std::string program_;
  double deadline_seconds_;
  std::list<RemoteCommand> commands_;

  std::vector<NodeShare> shares_;
  std::vector<AgentLink> links_;
  std::size_t under_way_ = 0;
  std::deque<std::size_t> askers_;  // they take turns at the terminal
  std::function<void(std::vector<AgentLink>)> started_;

  std::function<void()> wound_down_;
  Timer wind_down_;
};

}  // namespace tessera::manager
