#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.hpp"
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

  bool names_account_here() const { return !user.empty() && !is_saved_account; }
};

// In both results, an error is whole sentences that name the node.
struct NodeReport {
  std::string error;
  int cores = 1;
  int busy_slots = 0;
  bool windows = false;
};

struct AgentLink {
  std::string error;
  // Null without an error means that the host is this machine and needs no manager: start its agent yourself.
  // When the link is lost, the reason names the node.
  std::unique_ptr<Link> link;
  std::string addresses;  // at which the job's other nodes reach this one, joined by commas
  bool windows = false;
};

struct NodeShare {
  std::string host;
  int ranks = 0;
};

// mpiexec's way to the nodes: through this machine's smpd or, given the password, directly. Managers listen on the
// port in the setting smpd.port. Hosts are dealt with all at once, results come in their order, and every wait has a
// deadline. Callbacks come from the loop. The cluster must outlive the loop's running, and allows one call at a time.
class Cluster {
 public:
  Cluster(EventLoop& loop, Settings& settings, ClusterOptions options);
  ~Cluster();

  // The local smpd's list; empty if none runs. A fault of that smpd comes out of the loop as an exception.
  void node_list(std::function<void(std::vector<NodeEntry>)> done);

  // A skippable host gets only a short time to show that it is switched on.
  void contact(std::vector<std::string> hosts, bool skippable, std::function<void(std::vector<NodeReport>)> done);

  // Contacts those hosts that have not been, and lets go of the contacted ones that get no share.
  void start_agents(JobSummary job, std::vector<NodeShare> shares, std::function<void(std::vector<AgentLink>)> done);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tessera::manager
