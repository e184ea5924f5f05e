#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "manager/cluster/skipped_nodes.hpp"
#include "manager/mpiexec/routes/route.hpp"
#include "manager/mpiexec/world.hpp"

namespace tessera::manager {

// The job's agents. Once ranks run, nodes are added, and never moved or removed.
class Nodes {
 public:
  struct Events {
    std::function<void(Node&, ToController)> received;
    std::function<void(Node&, const std::string& why)> lost;
  };

  Nodes(const JobContext& context, Route& route, Events events);

  // Starts an agent on each host that has none. Gives the hosts where that fails.
  Task<std::vector<NodeFault>> connect(const JobSummary& job, std::vector<NodeShare> shares);
  // Dismisses all agents. No rank may have started.
  void clear();
  // Null if it has no agent. Several names may lead to one node.
  Node* find(const std::string& host) const;
  const std::deque<Node>& all() const { return nodes_; }
  bool mix_systems() const;

  void send_to_all(const ToAgent& message) const;
  // Agents are told not to expect heartbeats after Ctrl-Z, which also stops an ssh that has asked for a password.
  void pause_heartbeats();
  void send_heartbeats();
  Task<> close();

 private:
  Node& add(const std::string& host, AgentLink agent);
  std::unique_ptr<Link> start_own_agent();

  JobContext context_;
  Route& route_;
  Events events_;
  std::deque<Node> nodes_;
  std::map<std::string, Node*> by_host_;  // in lower case
  Node* this_machine_ = nullptr;
};

}  // namespace tessera::manager
