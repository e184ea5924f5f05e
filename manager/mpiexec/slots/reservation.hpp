#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "manager/cluster/registration.hpp"
#include "manager/mpiexec/context.hpp"
#include "manager/mpiexec/slots/candidates.hpp"

namespace tessera::manager {

// Gets a job its slots, with no manager in charge of the others.
//
// The job is placed by the loads that it has last seen, and then claims its share of each node. A node grants a claim
// only if it still has that room, so of two jobs that race for a slot one gets it, and the other is placed anew.
//
// A job that waits queues at every node that it could use, with one ticket for all, and a node grants it nothing while
// an older ticket waits there. It holds no slot while it waits. So the oldest job is first at all its nodes, and no two
// jobs wait for each other. A job that could not run even on idle nodes stands aside until it could.
class Reservation {
 public:
  // Places the job, given the listed nodes that it may use. Throws ConfigError.
  using Plan = std::function<std::vector<NodeShare>(const std::vector<Host>& listed)>;

  struct Outcome {
    enum Kind { granted, raced, waiting, impossible };

    Kind kind;
    std::string text;          // what it is waiting for, or why it is impossible
    std::vector<Host> listed;  // for the plan that was granted
  };

  Reservation(const JobContext& context, Cluster& cluster, Registration& registration);

  // Whether there is a node list to offer.
  Task<bool> read_list();
  // False if the job can do without a reservation.
  Task<bool> begin(std::vector<std::string> named_hosts, bool uses_list);

  // A round is a survey and an attempt, and after `waiting` a pause.
  Task<> survey();
  Task<Outcome> attempt(const Plan& plan);
  Task<> pause();

  // Those of the list, as if they were idle. None while the job is far back in the queue.
  std::vector<Host> usable_hosts();
  bool is_at_front() const { return turn_.is_at_front; }
  bool is_usable(const std::string& host) { return candidates_.find(host).is_usable(); }
  bool can_skip(const std::string& host) { return !candidates_.find(host).is_named; }
  // `fault` follows the node's name.
  void exclude(const std::string& host, const std::string& fault) { candidates_.find(host).exclusion = fault; }
  void release();
  // Of the nodes that are down or drained.
  std::vector<std::string> outages();
  // Tells the user of skipped and shared nodes.
  void announce();

 private:
  using Demand = std::map<Candidate*, int>;  // ranks

  Demand demand_of(const Plan& plan, const std::vector<Host>& listed);
  std::optional<Demand> demand_if_any(const Plan& plan, const std::vector<Host>& listed);
  Task<Outcome> attempt_sharing(const Plan& plan);
  Task<Outcome> attempt_in_turn(const Plan& plan);
  std::optional<Outcome> check_cap(const Demand& demand);
  Task<Outcome> claim(const Demand& demand, std::vector<Host> listed);
  std::int64_t room_for(const Candidate& node, int ranks) const;
  Outcome stand_aside(std::string what);
  std::string describe_misfit(const Demand& demand);
  bool has_exclusions();
  std::string describe_queue(const Demand& demand);
  void adopt_list();
  Task<> follow_list();
  void start_waiting();
  // 0 while the job holds no place.
  std::int64_t ticket() const { return is_ready_ && !is_nested_ ? ticket_ : 0; }

  JobContext context_;
  Cluster& cluster_;
  Registration& registration_;
  Candidates candidates_;
  bool is_nested_;  // a rank has started it, so it might wait for ever for that rank's own slot
  std::optional<std::vector<NodeEntry>> list_;
  std::int64_t list_digest_ = 0;
  bool uses_list_ = false;
  std::vector<std::string> named_hosts_;
  int races_ = 0;
  std::string sharing_;  // what to tell the user about it

  std::int64_t ticket_ = 0;    // 0 unless the job waits when the nodes are full
  bool is_ready_ = true;       // it lacks nothing but free slots
  bool is_oversized_ = false;  // it does not fit its nodes, and so needs them idle
  service::Turn turn_;
  int ahead_ = 0;
  std::chrono::steady_clock::time_point last_advance_;
};

}  // namespace tessera::manager
