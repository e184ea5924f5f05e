#include "manager/mpiexec/launch/nodes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/log/log.hpp"
#include "manager/io/pipes.hpp"
#include "manager/os/environment.hpp"
#include "manager/protocol/agent_contract.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

// After an outage of more than 13 s, TCP's next retransmission comes at about 26 s.
constexpr std::int32_t kHeartbeatTimeoutSeconds = 29;

}  // namespace

Nodes::Nodes(const JobContext& context, Route& route, Events events)
    : context_(context), route_(route), events_(std::move(events)) {}

Task<std::vector<NodeFault>> Nodes::connect(const JobSummary& job, std::vector<NodeShare> shares) {
  std::vector<NodeFault> errors;
  std::erase_if(shares, [this](const NodeShare& share) { return find(share.host) != nullptr; });
  if (shares.empty()) co_return errors;
  std::vector<AgentLink> agents = co_await route_.start_agents(job, shares);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (agents[i].error.empty()) {
      by_host_[lower_case(shares[i].host)] = &add(shares[i].host, std::move(agents[i]));
    } else {
      errors.push_back({shares[i].host, std::move(agents[i].error), std::move(agents[i].fault)});
    }
  }
  send_heartbeats();
  co_return errors;
}

void Nodes::clear() {
  nodes_.clear();
  by_host_.clear();
  this_machine_ = nullptr;
}

Node& Nodes::add(const std::string& host, AgentLink agent) {
  const bool is_this_machine = agent.link == nullptr;
  if (is_this_machine && this_machine_ != nullptr) return *this_machine_;
  const auto same = std::ranges::find(nodes_, agent.manager_id, &Node::manager_id);
  if (!agent.manager_id.empty() && same != nodes_.end()) return *same;
  Node& node = nodes_.emplace_back(Node{.index = static_cast<int>(nodes_.size()),
                                        .name = host,
                                        .addresses = std::move(agent.addresses),
                                        .is_this_machine = is_this_machine,
                                        .is_windows = is_this_machine ? kOnWindows : agent.windows,
                                        .manager_id = std::move(agent.manager_id),
                                        .max_seconds = agent.max_seconds,
                                        .link = is_this_machine ? start_own_agent() : std::move(agent.link)});
  if (is_this_machine) this_machine_ = &node;
  log::info("started an agent on {}", host);
  node.link->listen([this, &node](const Frame& frame) { events_.received(node, read_for_controller(frame)); },
                    [this, &node](const std::string& reason) {
                      node.link = nullptr;
                      const bool names_node = reason.find("node " + node.name) != std::string::npos;
                      events_.lost(
                          node, names_node ? reason : fmt::format("lost the agent on node {}: {}.", node.name, reason));
                    });
  return node;
}

std::unique_ptr<Link> Nodes::start_own_agent() {
  PipeEnds input = pipe_to_child();
  PipeEnds output = pipe_from_child();
  // It must load the same launcher as this process has.
  Environment environment = environment_from(environment_variables());
  for (const Variable& variable : context_.settings.override_variables())
    environment.set(variable.name, variable.value);
  try {
    context_.supervisor.spawn({.program = agent_program(),
                               .arguments = {agent_program()},
                               .environment = environment.entries(),
                               .standard = {input.theirs.get(), output.theirs.get(), Handle::kNone},
                               .flags = TESSERA_SPAWN_DETACHED},
                              nullptr);
  } catch (const SpawnError& error) {
    throw std::runtime_error(fmt::format("cannot start {}: {}", agent_program(), error.what()));
  }
  return std::make_unique<Link>(context_.loop, std::move(output.ours), std::move(input.ours));
}

Node* Nodes::find(const std::string& host) const {
  const auto node = by_host_.find(lower_case(host));
  return node != by_host_.end() ? node->second : nullptr;
}

bool Nodes::mix_systems() const {
  return std::ranges::any_of(nodes_, &Node::is_windows) && !std::ranges::all_of(nodes_, &Node::is_windows);
}

void Nodes::send_to_all(const ToAgent& message) const {
  for (const Node& node : nodes_) node.send(message);
}

void Nodes::pause_heartbeats() {
  if (route_.needs_heartbeats()) send_to_all(ExpectHeartbeats{0});
}

void Nodes::send_heartbeats() {
  if (!route_.needs_heartbeats()) return;
  for (const Node& node : nodes_) {
    if (!node.is_this_machine) node.send(ExpectHeartbeats{kHeartbeatTimeoutSeconds});
  }
}

Task<> Nodes::close() {
  for (Node& node : nodes_) node.link = nullptr;
  return route_.wind_down();
}

}  // namespace tessera::manager
