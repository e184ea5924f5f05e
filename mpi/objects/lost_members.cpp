#include "mpi/objects/lost_members.hpp"

#include <fmt/format.h>

#include <set>

#include "mpi/engine/job/runtime.hpp"
#include "mpi/objects/communicator.hpp"

namespace tessera::mpi {
namespace {

bool holds(const Communicator& comm, ProcessName process) {
  return comm.group().find(process) != kUndefined || comm.remote_group().find(process) != kUndefined;
}

bool hears_of_errors(const Communicator& comm) {
  const ErrorHandler::Action action = comm.error_handler().action;
  return action == ErrorHandler::Action::return_code || action == ErrorHandler::Action::call;
}

class CommunicatorMembership final : public Membership {
 public:
  bool depends_on(const Envelope& pattern, ProcessName process) override {
    const ContextId block = block_of(pattern.context);
    Communicator* const whole = find_communicator(block);
    if (whole == nullptr) return false;
    if (needs_all_members(pattern.context)) return holds(*whole, process);
    const bool is_upper_half = context_for(block, traffic_of(pattern.context)) != pattern.context;
    const Communicator& comm = is_upper_half ? whole->local() : *whole;
    const int rank = comm.remote_group().find(process);
    if (rank == kUndefined) return false;
    // A window listens to all its origins, and goes on serving those that are left.
    return pattern.source == kAnySource ? traffic_of(pattern.context) != Traffic::one_sided : pattern.source == rank;
  }

  std::vector<ProcessName> on_loss(ProcessName lost, const std::string& complaint) override {
    if (!std::exchange(has_waited_, true)) let_manager_report_death();
    bool goes_on = false;
    std::set<ProcessName> affected;
    for (const Communicator* const comm : living_communicators()) {
      if (!holds(*comm, lost)) continue;
      goes_on = goes_on || hears_of_errors(*comm);
      for (const Group* const group : {&comm->group(), &comm->remote_group()}) {
        for (int rank = 0; rank < group->size(); ++rank) affected.insert(group->member(rank));
      }
    }
    if (!goes_on) abort_job(1, fmt::format("rank {} {}", job().rank, complaint));
    return {affected.begin(), affected.end()};
  }

 private:
  bool has_waited_ = false;
};

constinit CommunicatorMembership only_membership;

}  // namespace

Membership& communicator_membership() { return only_membership; }

bool has_lost_member(const Communicator& comm) {
  return protocol_state().failure_of(comm.from(kAnySource, 0, Traffic::collective)) != nullptr;
}

void release_connection(Communicator& comm) {
  const bool is_broken = has_lost_member(comm);
  comm.connection().release();
  if (is_broken) comm.connection().dissolve();
}

}  // namespace tessera::mpi
