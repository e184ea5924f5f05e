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

  bool names_account_here() const { return !user.empty() && !is_saved_account; }
  bool needs_managers() const { return always_use_manager || names_account_here(); }
};

// In both results, an error is whole sentences that name the node.
struct NodeReport {
  std::string error;
  int cores = 1;
  int busy_slots = 0;
  bool windows = false;
  int processors = 1;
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
  // For a job that fills the node, before it is known how many ranks that takes.
  static constexpr int kWholeNode = -1;

  std::string host;
  int ranks = 0;
};

// mpiexec's way to the nodes: through this machine's smpd or, given the password, directly. Managers listen on the
// port in the setting smpd.port. Hosts are dealt with all at once, results come in their order, and every wait has a
// deadline. One call at a time.
class Cluster {
 public:
  Cluster(EventLoop& loop, Settings& settings, ClusterOptions options);

  // The local smpd's list; empty if none runs. Throws if that smpd has a fault.
  Task<std::vector<NodeEntry>> node_list() { return client_.node_list(); }

  // A skippable host gets only a short time to show that it is switched on.
  Task<std::vector<NodeReport>> contact(std::vector<std::string> hosts, bool skippable);

  // Contacts those hosts that have not been, and disconnects from the contacted ones that get no share.
  Task<std::vector<AgentLink>> start_agents(JobSummary job, std::vector<NodeShare> shares);

 private:
  std::vector<Contact> take_nodes(const std::vector<std::string>& hosts);
  Task<> reach_all(std::vector<Contact>& nodes, bool skippable);
  Task<> reach_if_remote(Contact& node, bool skippable);
  Task<> start_agent(Contact& node, const JobSummary& job, int ranks);
  std::vector<AgentLink> links_to(std::vector<Contact> nodes);

  EventLoop& loop_;
  ClusterOptions options_;
  Client client_;
  std::map<std::string, Contact> contacted_;
  bool has_remote_node_ = false;
  std::size_t agents_ = 0;
  std::set<std::string> own_addresses_;  // from which this machine has reached other nodes
};

}  // namespace tessera::manager
