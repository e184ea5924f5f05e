#include "manager/mpiexec/slots/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "manager/io/pipes.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

using service::Claim;
using service::Load;

constexpr std::chrono::seconds kRedialPause{1};

}  // namespace

NodeFault Candidate::fault() const {
  if (!is_up()) return trouble;
  const std::string words = facts.load.is_drained ? facts.load.explain_drain() : exclusion;
  return {host, fmt::format("node {} {}", host, words), words};
}

Candidate& Candidates::add(const std::string& host) {
  Candidate*& node = by_host_[lower_case(host)];
  if (node == nullptr) node = &nodes_.emplace_back(Candidate{.host = host});
  return *node;
}

Candidate& Candidates::find(const std::string& host) {
  Candidate& node = *by_host_.at(lower_case(host));
  return node.same_as != nullptr ? *node.same_as : node;
}

std::vector<Candidate*> Candidates::all() {
  std::vector<Candidate*> machines;
  for (Candidate& node : nodes_) {
    if (node.same_as == nullptr) machines.push_back(&node);
  }
  return machines;
}

Task<> Candidates::survey(std::int64_t ticket) {
  if (nodes_.size() > 1) allow_handles(2 * nodes_.size() + kSpareHandles);
  std::vector<Task<>> visits;
  for (Candidate* node : all()) {
    const bool could_run_there = (node->is_offered || node->is_named) && node->exclusion.empty();
    visits.push_back(visit(*node, could_run_there ? ticket : 0));
  }
  co_await together(std::move(visits));
  find_aliases();
}

Task<> Candidates::visit(Candidate& node, std::int64_t ticket) {
  if (!cluster_.contact(node.host).channel) {
    if (node.is_unknown || std::chrono::steady_clock::now() < node.next_call) co_return;
    hang_up(node);
    Contact& contact = cluster_.contact(node.host);
    co_await cluster_.reach(contact, !node.is_named || node.has_answered, node.is_named || node.is_offered);
    if (contact.error.empty() && !contact.channel && node.has_manager) contact.fail(PeerError("has no smpd running."));
    // The welcome's load would count what is left of the job's own last attempt.
    const bool is_first_call = !node.has_answered;
    note(node, contact);
    if ((ticket == 0 && is_first_call) || !contact.channel) co_return;
  }
  co_await claim(node, node.held_ranks, 0, ticket);
}

Task<> Candidates::claim(Candidate& node, int ranks, std::int64_t limit, std::int64_t ticket) {
  Contact& contact = cluster_.contact(node.host);
  node.held_ranks = node.has_manager ? 0 : ranks;
  if (!contact.channel) co_return;
  const Claim claim{options_.job_id, ranks, node.slots_per_rank, limit, ticket, stays_here_ && node.is_named};
  // A node that has died must not keep a waiting job from renewing its place at the others.
  const int seconds = ticket != 0 && ranks == 0 ? poll_seconds_ : 0;
  const Frame answer =
      co_await cluster_.client().ask(contact, service::framed(claim), service::kLoad, "when asked for slots", seconds);
  if (contact.error.empty()) contact.facts.load = service::as<Load>(answer);
  note(node, contact);
  if (contact.error.empty() && contact.facts.load.is_granted) node.held_ranks = ranks;
}

void Candidates::hang_up(Candidate& node) {
  cluster_.forget(node.host);
  node.held_ranks = 0;
}

void Candidates::note(Candidate& node, const Contact& contact) const {
  node.trouble = {node.host, contact.error, contact.fault};
  // Whatever it has failed this job for, that was its going out of use, or a manager's restart.
  const bool is_restarted = contact.facts.id != node.facts.id || contact.relay_id != node.relay_id;
  if (!contact.error.empty() || contact.facts.load.is_drained || is_restarted) node.exclusion.clear();
  if (!contact.error.empty()) {
    node.is_unknown = contact.addresses.empty() && !node.has_answered;
    node.next_call = std::chrono::steady_clock::now() + kRedialPause;
    return;
  }
  node.has_answered = true;
  node.has_manager = contact.channel != nullptr;
  node.facts = contact.facts;
  node.relay_id = contact.relay_id;
  const int given = node.listed_slots > 0 ? node.listed_slots : node.facts.slots;
  const int cpus = options_.spread.hwthreads_are_slots ? node.facts.processors : node.facts.cores;
  node.slots = std::clamp(given > 0 ? given : cpus, 1, kMostRanks);
  node.slots_per_rank = given > 0 ? 1 : std::clamp(options_.binding.cpus_per_rank, 1, node.slots);
}

void Candidates::find_aliases() {
  std::map<std::string, Candidate*> by_manager;
  for (Candidate* node : all()) {
    if (!node->is_up()) continue;
    Candidate* first = by_manager.emplace(node->facts.id, node).first->second;
    if (first == node) continue;
    first->is_named = first->is_named || node->is_named;
    first->is_offered = first->is_offered || node->is_offered;
    for (Candidate& other : nodes_) {
      if (&other == node || other.same_as == node) other.same_as = first;
    }
    hang_up(*node);
  }
}

std::vector<Host> Candidates::hosts(View view) {
  int most_slots = 1;
  for (const Candidate& node : nodes_) most_slots = std::max(most_slots, node.slots / node.slots_per_rank);
  std::vector<Host> hosts;
  for (const Candidate* node : all()) {
    if (!node->is_offered || !(node->is_usable() || (view == View::hoped && node->may_come_back()))) continue;
    const int unseen_slots = node->listed_slots > 0 ? node->listed_slots : most_slots;
    Host host{node->host, node->has_answered ? node->slots / node->slots_per_rank : unseen_slots};
    if (view == View::loaded || view == View::turn) {
      const Load& load = node->facts.load;
      host.busy_slots = std::clamp(host.slots - (node->slots - load.used) / node->slots_per_rank, 0, kMostRanks);
      if (view == View::turn && load.ahead > 0) host.busy_slots = std::max(host.busy_slots, host.slots);
    }
    hosts.push_back(std::move(host));
  }
  return hosts;
}

}  // namespace tessera::manager
