#include "manager/mpiexec/routes/command_route.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>

#include "core/log/log.hpp"
#include "manager/io/pipes.hpp"
#include "manager/os/program_search.hpp"
#include "manager/os/system.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr double kWindDownSeconds = 2;
// Pipes, a connection, and calls that are under way.
constexpr std::size_t kHandlesPerHost = 12;

}  // namespace

CommandRoute::CommandRoute(const JobContext& context, const char* usual_program, double deadline_seconds)
    : context_(context),
      program_(context.options.route_program.empty() ? usual_program : context.options.route_program),
      deadline_seconds_(deadline_seconds),
      streams_(Streams::at_own_port(context.loop, tcp_options(context.settings))) {}

Task<std::vector<AgentLink>> CommandRoute::start_agents(JobSummary job, std::vector<NodeShare> shares) {
  allow_handles((commands_.size() + shares.size()) * kHandlesPerHost + kSpareHandles);
  is_starting_ = true;
  std::vector<Attempt> attempts(shares.size());
  std::vector<Attempt*> remote;
  for (std::size_t index = 0; index < shares.size(); ++index) {
    attempts[index].host = shares[index].host;
    if (!is_this_machine(shares[index].host)) remote.push_back(&attempts[index]);
  }
  try {
    if (!remote.empty()) co_await prepare(job.id);
  } catch (const std::runtime_error& error) {
    for (Attempt* attempt : std::exchange(remote, {}))
      attempt->agent.error = fmt::format("cannot reach node {}: {}", attempt->host, error.what());
  }
  std::vector<Task<>> starts;
  starts.reserve(remote.size());
  for (Attempt* attempt : remote) starts.push_back(start_agent(*attempt, false));
  co_await together(std::move(starts));

  std::vector<AgentLink> agents;
  for (Attempt& attempt : attempts) {
    // One at a time, since they share the terminal.
    if (attempt.needs_terminal && !is_winding_down_) co_await start_agent(attempt, true);
    agents.push_back(std::move(attempt.agent));
  }
  is_starting_ = false;
  co_return agents;
}

Task<> CommandRoute::start_agent(Attempt& attempt, bool may_ask) {
  AgentLink& agent = attempt.agent;
  try {
    ChildRequest request{.program = find_own_program(program_),
                         .arguments = arguments(attempt.host, may_ask),
                         .environment = environment(),
                         .flags = may_ask ? TESSERA_SPAWN_INTERACTIVE : 0};
    request.arguments.insert(request.arguments.begin(), program_);
    log::info("running {}", join(request.arguments, " "));
    commands_.emplace_back(context_.loop, context_.supervisor, std::move(request));
  } catch (const std::runtime_error& error) {
    agent.error = fmt::format("cannot run {} to reach node {}: {}", program_, attempt.host, error.what());
    co_return;
  }

  RemoteCommand& command = commands_.back();
  agent.link = co_await command.connect(streams_, munge_for(attempt.host), may_ask ? 0 : deadline_seconds_);
  agent.windows = kOnWindows;
  agent.error.clear();
  if (agent.link) co_return;
  const RemoteCommand::Outcome failure = command.outcome();
  if (!failure.agent_fault.empty()) {
    agent.error = fmt::format("node {} {}", attempt.host, failure.agent_fault);
    co_return;
  }
  agent.error = failure.status ? explain(attempt.host, failure)
                               : fmt::format("node {}: {} did not start the agent within {} s.", attempt.host, program_,
                                             deadline_seconds_);
  for (const std::string& line : split(failure.output, '\n')) agent.error += "\n  " + line;
  attempt.needs_terminal = should_ask(failure);
}

Task<> CommandRoute::wind_down() {
  is_winding_down_ = true;
  if (is_starting_) co_return;
  std::vector<Task<>> exits;
  for (RemoteCommand& command : commands_) exits.push_back(command.wait_for_exit(kWindDownSeconds));
  co_await together(std::move(exits));
}

}  // namespace tessera::manager
