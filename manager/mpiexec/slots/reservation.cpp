#include "manager/mpiexec/slots/reservation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <random>
#include <utility>

#include "core/log/log.hpp"
#include "manager/mpiexec/launch/hosts.hpp"
#include "manager/net/local_endpoint.hpp"
#include "protocol/job_variables.hpp"
#include "support/host_ranges.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

using Clock = std::chrono::steady_clock;
using View = Candidates::View;

constexpr std::int64_t kNoLimit = std::numeric_limits<std::int64_t>::max();
// A job that does not wait takes what it has planned after losing so many races.
constexpr int kMostRaces = 200;
// A waiting job asks less often the longer nothing has moved, and the further back it is.
constexpr double kShortestPollSeconds = 0.02;
constexpr double kLongestPollSecondsAtHead = 0.5;
constexpr double kLongestPollSeconds = 2;
constexpr double kPollShareOfLull = 0.1;
constexpr double kMostJitterSeconds = 0.05;

std::string count_of(std::int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

template <class Demand>
bool fits_when_idle(const Demand& demand) {
  return std::ranges::all_of(demand, [](const auto& share) {
    return !share.first->has_answered ? share.first->listed_slots == 0 || share.second <= share.first->listed_slots
                                      : share.first->slots_for(share.second) <= share.first->slots;
  });
}

}  // namespace

Reservation::Reservation(const JobContext& context, Cluster& cluster, Registration& registration)
    : context_(context),
      cluster_(cluster),
      registration_(registration),
      candidates_(cluster, context.options, seconds_in(context.settings, "smpd.skip_timeout")),
      is_nested_(environment_variable(kNodeNameVariable).has_value()) {}

Task<bool> Reservation::read_list() {
  Client& client = cluster_.client();
  list_ = co_await client.node_list();
  const std::vector<NodeEntry> meant = context_.settings.nodes();
  const auto is_elsewhere = [](const NodeEntry& entry) { return !is_own_name(entry.host); };
  if (list_->empty() && !cluster_.options().phrase && std::ranges::any_of(meant, is_elsewhere) &&
      !client.has_service()) {
    if (context_.options.waits || context_.settings.text("smpd.when_full") == "wait") {
      throw std::runtime_error(fmt::format(
          "the job cannot wait for slots on the listed nodes: {}.\n  Start it: smpd -start", client.why_no_service()));
    }
    log::warning("all ranks run on this machine, and not on the listed nodes: {}.\n  Start it: smpd -start",
                 client.why_no_service());
  }
  co_return !list_->empty();
}

Task<bool> Reservation::begin(std::vector<std::string> named_hosts, bool uses_list) {
  const Options& options = context_.options;
  const std::optional<service::Welcome>& origin = registration_.facts();
  const bool stays_here = !uses_list && std::ranges::all_of(named_hosts, is_own_name);
  if (options.is_probe && !uses_list) co_return false;
  if (stays_here && !origin) {
    if (options.waits) log::warning("-wait has no effect: no smpd runs on this machine to count its slots.");
    co_return false;
  }
  if (options.waits || (origin && origin->caps.waits_when_full)) start_waiting();
  const bool has_cap = origin && origin->caps.ranks > 0;
  // The registration counts such a job.
  if (stays_here && ticket_ == 0 && !has_cap && options.binding.cpus_per_rank <= 1) co_return false;

  uses_list_ = uses_list;
  named_hosts_ = std::move(named_hosts);
  if (stays_here) candidates_.keep_job_here();
  if (!list_) list_ = co_await cluster_.client().node_list();
  adopt_list();
  if (uses_list && std::ranges::none_of(candidates_.all(), &Candidate::is_offered))
    throw ConfigError("-nolocal leaves no host to run on.");
  for (const std::string& host : named_hosts_) candidates_.add(host).is_named = true;
  co_return true;
}

// Under a cap every listed node is asked, for the user's other ranks.
void Reservation::adopt_list() {
  const bool has_cap = registration_.facts() && registration_.facts()->caps.ranks > 0;
  for (Candidate* node : candidates_.all()) {
    node->is_offered = false;
    node->listed_slots = 0;
  }
  for (const NodeEntry& entry : *list_) {
    const auto is_it = [&entry](const std::string& host) { return lower_case(host) == lower_case(entry.host); };
    if (!uses_list_ && !has_cap && std::ranges::none_of(named_hosts_, is_it)) continue;
    candidates_.add(entry.host);
    Candidate& node = candidates_.find(entry.host);
    node.is_offered = uses_list_ && !(context_.options.spread.avoids_this_machine && names_this_machine(entry.host));
    if (node.listed_slots == 0) node.listed_slots = entry.slots;
  }
}

Task<> Reservation::follow_list() {
  if (turn_.list_digest == list_digest_) co_return;
  try {
    std::vector<NodeEntry> list = co_await cluster_.client().node_list();
    if (list.empty() && !cluster_.client().has_service()) co_return;
    list_ = std::move(list);
    list_digest_ = turn_.list_digest;
    adopt_list();
  } catch (const std::runtime_error& error) {
    log::debug("{}", error.what());  // smpd is being restarted, so the next round asks again
  }
}

// The clock orders the tickets of different machines. One that is slow still takes a later ticket than any it can see.
void Reservation::start_waiting() {
  if (ticket_ != 0 || context_.options.is_probe || (is_nested_ && !context_.options.waits)) return;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const std::int64_t last = registration_.facts() ? registration_.facts()->load.last_ticket : 0;
  ticket_ = std::max<std::int64_t>(std::chrono::duration_cast<std::chrono::microseconds>(now).count(), last + 1);
  last_advance_ = Clock::now();
}

Task<> Reservation::survey() {
  if (ticket_ != 0) {
    const service::TurnRequest request{ticket_, static_cast<std::int32_t>(candidates_.all().size()), ticket() != 0};
    const std::optional<service::Turn> turn = co_await registration_.ask_turn(request);
    if (turn) turn_ = *turn;
    if (!turn_.is_at_front || !turn_.refusal.empty()) co_return release();
    co_await follow_list();
  }
  co_await candidates_.survey(ticket());
  for (const Candidate* node : candidates_.all()) {
    if (node->facts.caps.waits_when_full && (node->is_offered || node->is_named)) start_waiting();
  }
}

std::vector<Host> Reservation::usable_hosts() {
  return turn_.is_at_front ? candidates_.hosts(View::idle) : std::vector<Host>();
}

Task<Reservation::Outcome> Reservation::attempt(const Plan& plan) {
  if (!turn_.refusal.empty()) co_return Outcome{Outcome::impossible, turn_.refusal};
  if (!turn_.is_at_front) {
    ahead_ = turn_.ahead;
    co_return Outcome{Outcome::waiting, fmt::format("its turn, behind at least {}", count_of(ahead_, "job"))};
  }
  const std::vector<Candidate*> nodes = candidates_.all();
  if (uses_list_ && candidates_.hosts(View::idle).empty()) {
    if (has_exclusions()) co_return Outcome{Outcome::impossible, join(outages(), "\n")};
    if (ticket_ == 0 || candidates_.hosts(View::hoped).empty())
      co_return Outcome{Outcome::impossible, "no node in smpd's list can be used:\n" + join(outages(), "\n")};
  }
  if (ticket_ == 0) co_return co_await attempt_sharing(plan);

  std::vector<std::string> absent;
  for (const Candidate* node : nodes) {
    if (node->is_named && !node->has_answered) absent.push_back(node->trouble.error);
  }
  if (!absent.empty()) co_return Outcome{Outcome::impossible, join(absent, "\n")};
  co_return co_await attempt_in_turn(plan);
}

Reservation::Demand Reservation::demand_of(const Plan& plan, const std::vector<Host>& listed) {
  Demand demand;
  for (const NodeShare& share : plan(listed)) demand[&candidates_.find(share.host)] += share.ranks;
  return demand;
}

std::optional<Reservation::Demand> Reservation::demand_if_any(const Plan& plan, const std::vector<Host>& listed) {
  try {
    if (!uses_list_ || !listed.empty()) return demand_of(plan, listed);
  } catch (const ConfigError& error) {
    log::debug("{}", error.what());  // more nodes may mend it
  }
  return std::nullopt;
}

Task<Reservation::Outcome> Reservation::attempt_sharing(const Plan& plan) {
  std::vector<Host> listed = candidates_.hosts(View::loaded);
  const Demand demand = demand_of(plan, listed);
  if (const std::optional<Outcome> capped = check_cap(demand)) co_return *capped;

  std::int64_t slots = 0;
  std::int64_t free = 0;
  std::vector<std::string> shared;
  for (Candidate* node : candidates_.all()) {
    if (!node->is_offered || !node->is_usable()) continue;
    const std::int64_t its_free = std::max(0, node->slots - node->facts.load.used);
    slots += node->slots;
    free += its_free;
    if (demand.contains(node) && node->slots_for(demand.at(node)) > its_free) shared.push_back(node->host);
  }
  sharing_.clear();
  if (!shared.empty() && free < slots) {
    sharing_ = fmt::format(
        "the lab is full, with {} of {} free. So the job goes to the least loaded: {}. "
        "With -wait it would wait its turn.",
        free, count_of(slots, "slot"), compress_host_names(shared));
  }
  co_return co_await claim(demand, std::move(listed));
}

Task<Reservation::Outcome> Reservation::attempt_in_turn(const Plan& plan) {
  std::vector<NodeFault> missed;
  bool lacks_named_node = false;
  for (const Candidate* node : candidates_.all()) {
    if ((node->is_offered || node->is_named) && node->may_come_back()) missed.push_back(node->fault());
    lacks_named_node = lacks_named_node || (node->is_named && !node->is_usable());
  }
  const std::optional<Demand> when_idle = demand_if_any(plan, candidates_.hosts(View::idle));
  is_oversized_ = !when_idle || !fits_when_idle(*when_idle);
  if (is_oversized_) {
    const std::vector<Host> hoped = candidates_.hosts(View::hoped);
    const Demand at_best = demand_of(plan, hoped);
    const auto exceeds_host = [&](const Host& host) {
      Candidate* node = &candidates_.find(host.name);
      return !node->has_answered && at_best.contains(node) && at_best.at(node) > host.slots;
    };
    const bool could_fit = fits_when_idle(at_best) && std::ranges::none_of(hoped, exceeds_host);
    if (!could_fit && !context_.options.asks_to_oversubscribe) {
      co_return Outcome{Outcome::impossible, describe_misfit(at_best)};
    }
    if (could_fit || !when_idle) co_return stand_aside(list_by_fault(missed));
  }
  if (const std::optional<Outcome> capped = check_cap(*when_idle)) co_return *capped;
  if (lacks_named_node) co_return stand_aside(list_by_fault(missed));
  is_ready_ = true;

  std::vector<Host> listed = candidates_.hosts(is_oversized_ ? View::idle : View::turn);
  const Demand demand = demand_of(plan, listed);
  const bool is_free = std::ranges::all_of(demand, [this](const auto& share) {
    const Candidate& node = *share.first;
    const service::Load& load = node.facts.load;
    return share.second == 0 ||
           (load.ahead == 0 && load.used + node.slots_for(share.second) <= room_for(node, share.second));
  });
  if (!is_free) co_return Outcome{Outcome::waiting, describe_queue(demand)};
  co_return co_await claim(demand, std::move(listed));
}

std::optional<Reservation::Outcome> Reservation::check_cap(const Demand& demand) {
  const int cap = registration_.facts() ? registration_.facts()->caps.ranks : 0;
  if (cap <= 0) return std::nullopt;
  std::int64_t wanted = 0;
  std::int64_t running = 0;
  for (const auto& [node, ranks] : demand) wanted += ranks;
  for (const Candidate* node : candidates_.all())
    running += node->is_up() ? node->facts.load.ranks_of(own_user().name) : 0;
  if (running + wanted <= cap) return std::nullopt;
  const std::string rule = fmt::format("a user may run {} at a time (smpd.max_ranks)", count_of(cap, "rank"));
  if (wanted > cap) return Outcome{Outcome::impossible, fmt::format("the job has {} ranks, but {}.", wanted, rule)};
  if (ticket_ != 0)
    return stand_aside(
        fmt::format("{}'s other jobs, which have {}: {}", own_user().name, count_of(running, "rank"), rule));
  return Outcome{Outcome::impossible, fmt::format("your other jobs have {}, and {}.\n  With -wait this one would wait "
                                                  "for them.",
                                                  count_of(running, "rank"), rule)};
}

Task<Reservation::Outcome> Reservation::claim(const Demand& demand, std::vector<Host> listed) {
  const auto ranks_on = [&demand](Candidate* node) { return demand.contains(node) ? demand.at(node) : 0; };
  // A job that does not wait goes to a host that it names in any case, or hears from that host why not.
  const auto is_negotiable = [this](const Candidate* node) { return ticket_ != 0 || !node->is_named; };
  const std::vector<Candidate*> nodes = candidates_.all();
  std::vector<Task<>> claims;
  for (Candidate* node : nodes) {
    const int ranks = ranks_on(node);
    if (ranks == node->held_ranks) continue;
    std::int64_t limit = room_for(*node, ranks);
    if (ticket_ == 0) limit = std::max(limit, node->facts.load.used + node->slots_for(ranks));
    if (!is_negotiable(node) || (ticket_ == 0 && races_ >= kMostRaces)) limit = kNoLimit;
    claims.push_back(candidates_.claim(*node, ranks, limit, ticket_));
  }
  co_await together(std::move(claims));
  bool has_all = std::ranges::all_of(
      nodes, [&](Candidate* node) { return !is_negotiable(node) || node->held_ranks == ranks_on(node); });

  // Another job of the user's may have passed the cap's check at the same moment, on other nodes.
  if (has_all && registration_.facts() && registration_.facts()->caps.ranks > 0) {
    co_await candidates_.survey(ticket_);
    has_all = !check_cap(demand);
    if (!has_all) {
      release();
      std::random_device entropy;
      co_await sleep_for(std::uniform_real_distribution(0.0, kMostJitterSeconds)(entropy));
    }
  }
  if (!has_all) {
    ++races_;
    // The next survey gives them back, and keeps the job's places.
    for (Candidate* node : nodes) node->held_ranks = ticket_ == 0 ? node->held_ranks : 0;
    co_return Outcome{Outcome::raced};
  }
  for (Candidate* node : nodes) {
    if (!demand.contains(node) || (ticket_ != 0 && ranks_on(node) == 0)) candidates_.hang_up(*node);
  }
  co_return Outcome{Outcome::granted, "", std::move(listed)};
}

std::int64_t Reservation::room_for(const Candidate& node, int ranks) const {
  return std::max<std::int64_t>(node.slots, is_oversized_ ? node.slots_for(ranks) : 0);
}

Reservation::Outcome Reservation::stand_aside(std::string what) {
  is_ready_ = false;
  ahead_ = 0;
  return {Outcome::waiting, std::move(what)};
}

std::string Reservation::describe_misfit(const Demand& demand) {
  std::int64_t wanted = 0;
  std::int64_t room = 0;
  for (const auto& [node, ranks] : demand) {
    wanted += node->slots_for(ranks);
    room += std::min<std::int64_t>(node->slots_for(ranks), std::max(node->slots, node->listed_slots));
  }
  if (has_exclusions())
    return fmt::format("the other nodes have room for only {} of its {}.", room, count_of(wanted, "slot"));
  const int together = context_.options.spread.ranks_per_node;
  return fmt::format(
      "the job would wait for ever: it needs {}, and{} its nodes have room for {}.\n  Ask for fewer ranks, or add "
      "-oversubscribe to run them all once those nodes are idle.",
      count_of(wanted, "slot"), together > 0 ? fmt::format(" at {} a node", together) : "", room);
}

bool Reservation::has_exclusions() {
  return std::ranges::any_of(candidates_.all(), [](const Candidate* node) { return !node->exclusion.empty(); });
}

std::string Reservation::describe_queue(const Demand& demand) {
  std::int64_t wanted = 0;
  std::int64_t slots = 0;
  std::int64_t free = 0;
  int ahead = 0;
  std::vector<std::string> named;
  for (const auto& [node, ranks] : demand) wanted += node->slots_for(ranks);
  for (const Candidate* node : candidates_.all()) {
    if (!node->is_usable() || !(node->is_offered || node->is_named)) continue;
    slots += node->slots;
    free += std::max(0, node->slots - node->facts.load.used);
    ahead = std::max(ahead, node->facts.load.ahead);
    if (!uses_list_) named.push_back(node->host);
  }
  if (std::exchange(ahead_, ahead) != ahead) last_advance_ = Clock::now();
  return fmt::format("{}{}{}, with {} of {} free and {} ahead of it", count_of(wanted, "slot"),
                     named.empty() ? "" : " on ", compress_host_names(named), free, slots,
                     ahead == 0 ? "no job" : count_of(ahead, "job"));
}

Task<> Reservation::pause() {
  const double lull = std::chrono::duration<double>(Clock::now() - last_advance_).count();
  const double at_head = std::clamp(lull * kPollShareOfLull, kShortestPollSeconds, kLongestPollSecondsAtHead);
  return sleep_for(std::min(at_head * (1 + ahead_) * (is_ready_ ? 1 : 2), kLongestPollSeconds));
}

void Reservation::release() {
  for (Candidate* node : candidates_.all()) candidates_.hang_up(*node);
}

std::vector<std::string> Reservation::outages() {
  std::vector<std::string> errors;
  for (const Candidate* node : candidates_.all()) {
    if (node->is_offered && !node->is_usable() && node->exclusion.empty()) errors.push_back(node->fault().error);
  }
  return errors;
}

void Reservation::announce() {
  std::vector<NodeFault> skipped;
  for (const Candidate* node : candidates_.all()) {
    if (node->is_offered && !node->is_usable()) skipped.push_back(node->fault());
  }
  warn_of_skipped(skipped);
  if (!sharing_.empty()) log::warning("{}", sharing_);
}

}  // namespace tessera::manager
