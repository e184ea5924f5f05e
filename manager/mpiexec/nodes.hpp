#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "manager/mpiexec/route.hpp"
#include "manager/protocol/job_messages.hpp"

namespace tessera::manager {

// A machine on which the job has an agent.
struct Node {
  int index = 0;
  std::string name;
  std::string addresses;
  bool is_this_machine = false;  // and its agent is mpiexec's child
  bool is_windows = false;
  bool has_staged_files = false;
  std::unique_ptr<Link> link;  // null once lost

  void send(const ToAgent& message) const {
    if (link) link->send(frame_for_agent(message));
  }
};

// The job's agents. Nodes are added, and never moved or removed.
class Nodes {
 public:
  struct Events {
    std::function<void(Node&, ToController)> received;
    std::function<void(Node&, const std::string& why)> lost;
  };

  Nodes(const RouteContext& context, Route& route, Events events);

  // Starts an agent on each host that has none. The errors name their hosts.
  void connect(const JobSummary& job, std::vector<NodeShare> shares,
               std::function<void(std::vector<std::string> errors)> done);
  // Null if it has no agent. Several names may lead to one node.
  Node* find(const std::string& host) const;
  std::deque<Node>& all() { return nodes_; }
  bool mix_systems() const;

  void send_to_all(const ToAgent& message) const;
  // Agents are told not to expect heartbeats after Ctrl-Z, which also stops an ssh that has asked for a password.
  void pause_heartbeats();
  void send_heartbeats();
  void close(std::function<void()> done);

 private:
  Node& add(const std::string& host, AgentLink agent);
  std::unique_ptr<Link> start_own_agent();

  RouteContext context_;
  Route& route_;
  Events events_;
  std::deque<Node> nodes_;
  std::map<std::string, Node*> by_host_;  // in lower case
  Node* this_machine_ = nullptr;
};

}  // namespace tessera::manager
