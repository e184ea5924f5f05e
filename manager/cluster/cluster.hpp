#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/config/settings.hpp"
#include "manager/cluster/client.hpp"
#include "manager/cluster/job_summary.hpp"
#include "manager/io/event_loop.hpp"
#include "manager/protocol/link.hpp"

namespace tessera::manager {

struct ClusterOptions {
  std::optional<std::string> phrase;    // -phrase: talk to the nodes directly, with this secret
  std::string user;                     // the account for the ranks; empty for the caller's own
  std::optional<std::string> password;  // that account's
  bool is_saved_account = false;        // it is for the other nodes only: here the caller's own logon serves
  bool always_use_manager = false;      // -port: even for this machine
  bool is_probe = false;

  bool names_account_here() const { return !user.empty() && !is_saved_account; }
  bool needs_managers() const { return always_use_manager || names_account_here(); }
};

struct AgentLink {
  std::string error;  // whole sentences that name the node
  std::string fault;  // the same, in words that follow its name
  // Null without an error means that the host is this machine and needs no manager: start its agent yourself.
  // When the link is lost, the reason names the node.
  std::unique_ptr<Link> link;
  std::string addresses;  // at which the job's other nodes reach this one, joined by commas
  bool windows = false;
  std::string manager_id;  // if the link leads through a manager
  int max_seconds = 0;     // for which that lets a job run; 0 is for ever
};

// mpiexec's way to the nodes: through this machine's smpd or, given the password, directly. Managers listen on the
// port in the setting smpd.port. Every wait has a deadline.
class Cluster {
 public:
  Cluster(EventLoop& loop, Settings& settings, ClusterOptions options);

  const ClusterOptions& options() const { return options_; }
  Client& client() { return client_; }

  // A host's contact lasts until it is forgotten, or until it has become the link to an agent.
  Contact& contact(const std::string& host);
  void forget(const std::string& host);
  // Leaves neither a channel nor an error if the host is this machine and runs no manager. A skippable host gets only
  // a short time to show that it is switched on.
  Task<> reach(Contact& node, bool skippable, bool may_run_there = true);

  // All at once, with the results in their order. One call at a time.
  Task<std::vector<AgentLink>> start_agents(JobSummary job, std::vector<NodeShare> shares);

 private:
  Task<> reach_if_remote(Contact& node);
  Task<> start_agent(Contact& node, const JobSummary& job, int ranks);
  AgentLink link_to(Contact node);

  EventLoop& loop_;
  ClusterOptions options_;
  Client client_;
  std::map<std::string, Contact> contacts_;  // by the name in lower case
  bool has_remote_node_ = false;
  std::set<std::string> own_addresses_;  // from which this machine has reached other nodes
};

}  // namespace tessera::manager
