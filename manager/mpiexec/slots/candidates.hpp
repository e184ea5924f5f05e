#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "manager/cluster/cluster.hpp"
#include "manager/cluster/skipped_nodes.hpp"
#include "manager/mpiexec/cli/options.hpp"

namespace tessera::manager {

// A node that the job may run on, or whose load it must know.
struct Candidate {
  bool is_up() const { return has_answered && trouble.error.empty(); }
  bool is_usable() const { return is_up() && !facts.load.is_drained && exclusion.empty(); }
  bool may_come_back() const { return !is_usable() && exclusion.empty() && !is_unknown; }
  // Why it is not usable.
  NodeFault fault() const;
  std::int64_t slots_for(int ranks) const { return std::int64_t{ranks} * slots_per_rank; }

  std::string host;
  int listed_slots = 0;
  bool is_offered = false;  // by the node list, to ranks that name no host
  bool is_named = false;
  Candidate* same_as = nullptr;  // this is only another name for that one

  bool has_answered = false;  // ever
  bool has_manager = false;
  bool is_unknown = false;  // to the name server
  NodeFault trouble;        // with reaching it
  std::string exclusion;    // why it cannot take this job
  std::chrono::steady_clock::time_point next_call;
  service::Welcome facts;
  std::string relay_id;
  int slots = 0;
  int slots_per_rank = 1;
  int held_ranks = 0;
};

// What mpiexec knows of the nodes while it looks for slots, and its claims on them.
class Candidates {
 public:
  enum class View {
    loaded,  // the usable nodes
    turn,    // the same, where those count as full at which an older job waits
    idle,    // the same, as if no other job ran
    hoped,   // idle, and with the nodes that may come back
  };

  Candidates(Cluster& cluster, const Options& options, int poll_seconds)
      : cluster_(cluster), options_(options), poll_seconds_(poll_seconds) {}

  void keep_job_here() { stays_here_ = true; }
  Candidate& add(const std::string& host);
  // The one that stands for its machine.
  Candidate& find(const std::string& host);
  // One for each machine.
  std::vector<Candidate*> all();

  // Learns each node's load, and keeps what is held there. With a ticket, the job also queues where it could run.
  Task<> survey(std::int64_t ticket);
  // Leaves held_ranks at 0 if that is refused.
  Task<> claim(Candidate& node, int ranks, std::int64_t limit, std::int64_t ticket);
  // Hanging up gives up all claims and places.
  void hang_up(Candidate& node);

  // The nodes that are offered.
  std::vector<Host> hosts(View view);

 private:
  Task<> visit(Candidate& node, std::int64_t ticket);
  void note(Candidate& node, const Contact& contact) const;
  void find_aliases();

  Cluster& cluster_;
  const Options& options_;
  int poll_seconds_;
  bool stays_here_ = false;
  std::deque<Candidate> nodes_;
  std::map<std::string, Candidate*> by_host_;  // in lower case
};

}  // namespace tessera::manager
