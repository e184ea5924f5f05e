#include "manager/mpiexec/launch/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/log/log.hpp"
#include "manager/mpiexec/launch/hosts.hpp"
#include "support/os/cores.hpp"
#include "support/os/host_name.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

// After so many failures the fault is more likely the job's own, so all other nodes are tried at once.
constexpr int kFailuresBeforeProbing = 2;

void choose_input_ranks(World& world, const ConsoleOptions& console) {
  for (World::Rank& rank : world.ranks) rank.takes_input = console.all_take_input;
  for (const std::uint32_t rank : console.input_ranks) {
    if (rank >= world.ranks.size())
      throw ConfigError(fmt::format("-stdin names rank {}, but the last rank is {}.", rank, world.size() - 1));
    world.ranks[rank].takes_input = true;
  }
}

// Applies the flags that change a list of hosts, and notes those whose slots must be counted.
void adjust_hosts(std::vector<Host>& hosts, const Options& options, std::vector<Host*>& uncounted) {
  if (options.spread.avoids_this_machine && !hosts.empty()) {
    std::erase_if(hosts, [](const Host& host) { return names_this_machine(host.name); });
    if (hosts.empty()) throw ConfigError("-nolocal leaves no host to run on.");
  }
  const bool counts_all = options.binding.ranks_per_object > 0;
  if (counts_all) hosts = merge_hosts(hosts);
  for (Host& host : hosts) {
    if (counts_all || host.slots == Host::kCounted) uncounted.push_back(&host);
  }
}

bool lacks_hosts(const Section& section) { return section.hosts.empty(); }

}  // namespace

Launch::Launch(const JobContext& context, Route& route, Nodes& nodes, JobStatus& status, Preparation& preparation)
    : context_(context), route_(route), nodes_(nodes), status_(status), preparation_(preparation) {
  if (route.cluster() != nullptr) reservation_.emplace(context, *route.cluster(), status.registration());
}

Task<std::optional<ExitReason>> Launch::prepare(World& world) {
  const Options& options = context_.options;
  if (world.id == 0) preparation_.stage_with_each_world(files_to_stage(options, world.sections));
  Problems problems;
  co_await find_hosts(world, problems);
  if (preparation_.is_cancelled() || !problems.empty()) co_return problems.summary();

  if (world.id == 0 && reservation_) {
    const bool needs_slots = co_await reservation_->begin(named_hosts(world), uses_list_);
    if (needs_slots) co_return co_await prepare_in_slots(world);
  } else if (world.id == 0 && options.waits) {
    log::warning("-wait has no effect: only smpd counts slots, and this job does not go through it.");
  }
  co_await prepare_placed(world, lay_out(world.sections, job_hosts_ ? &*job_hosts_ : nullptr, options), problems);
  co_return problems.summary();
}

// The job's hosts are found once, when a section first needs them.
Task<> Launch::find_hosts(World& world, Problems& problems) {
  std::vector<Host> hosts;
  if (!job_hosts_ && std::ranges::any_of(world.sections, lacks_hosts)) hosts = co_await list_job_hosts(world);

  std::vector<Host*> uncounted;
  adjust_hosts(hosts, context_.options, uncounted);
  for (Section& section : world.sections) adjust_hosts(section.hosts, context_.options, uncounted);
  if (!uncounted.empty() && !preparation_.is_cancelled()) co_await count_slots(std::move(uncounted), problems);
  if (hosts.empty() || preparation_.is_cancelled() || !problems.empty()) co_return;
  own_hosts_ = hosts;
  set_job_hosts(std::move(hosts));
}

// None if the node list is to give them.
Task<std::vector<Host>> Launch::list_job_hosts(const World& world) {
  const Options& options = context_.options;
  std::vector<Host> hosts = options.job.hosts;
  if (hosts.empty() && world.id != 0) {
    for (const SectionOptions& section : options.sections)
      hosts.insert(hosts.end(), section.hosts.begin(), section.hosts.end());
  }
  if (hosts.empty()) hosts = context_.allocation.hosts;
  if (hosts.empty() && options.route != RouteKind::local) {
    if (reservation_) uses_list_ = co_await reservation_->read_list();
    if (uses_list_) co_return hosts;
    hosts = route_.default_hosts();
  }
  if (hosts.empty())
    hosts.push_back({host_name(), options.spread.hwthreads_are_slots ? Host::kCounted : usable_cores()});
  co_return hosts;
}

Task<> Launch::count_slots(std::vector<Host*> hosts, Problems& problems) {
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const Host* host : hosts) names.push_back(context_.options.route == RouteKind::local ? host_name() : host->name);
  const std::map<std::string, int> counts = co_await preparation_.count_slots(names, problems);
  for (std::size_t index = 0; index < hosts.size(); ++index)
    hosts[index]->slots = std::min(counts.at(lower_case(names[index])), hosts[index]->max_slots);
}

std::vector<std::string> Launch::named_hosts(const World& world) const {
  if (context_.options.route == RouteKind::local) return {host_name()};
  std::vector<std::string> names;
  names.reserve(own_hosts_.size());
  for (const Host& host : own_hosts_) names.push_back(host.name);
  for (const Section& section : world.sections) {
    for (const Host& host : section.hosts) names.push_back(host.name);
  }
  return names;
}

void Launch::set_job_hosts(std::vector<Host> hosts) {
  const Options& options = context_.options;
  const bool gives_size = !options.job.hosts.empty() || !context_.allocation.hosts.empty() ||
                          options.spread.ranks_per_node > 0 || options.binding.ranks_per_object > 0 ||
                          options.spread.hwthreads_are_slots;
  job_hosts_.emplace(JobHosts{Placer(std::move(hosts), options.spread), gives_size});
}

// The first world, as often as it takes.
Layout Launch::place(const World& world, std::vector<Host> listed) {
  const Options& options = context_.options;
  if (uses_list_) {
    std::vector<Section> with_hosts = world.sections;
    std::erase_if(with_hosts, lacks_hosts);
    const Layout named = lay_out(with_hosts, nullptr, options);
    for (Host& host : listed) {
      if (const auto counted = listed_counts_.find(lower_case(host.name)); counted != listed_counts_.end())
        host.slots = counted->second;
      for (const NodeShare& share : named.shares)
        host.busy_slots += lower_case(share.host) == lower_case(host.name) ? share.ranks : 0;
    }
    set_job_hosts(std::move(listed));
  } else if (!own_hosts_.empty()) {
    set_job_hosts(own_hosts_);
  }
  return lay_out(world.sections, job_hosts_ ? &*job_hosts_ : nullptr, options);
}

Task<> Launch::prepare_placed(World& world, Layout layout, Problems& problems) {
  const Options& options = context_.options;
  const std::optional<service::Welcome>& origin = status_.registration().facts();
  if (world.id != 0 && origin && origin->caps.ranks > 0) {
    std::int64_t ranks = std::ssize(layout.ranks);
    for (const Node& node : nodes_.all()) ranks += node.running_ranks;
    if (ranks > origin->caps.ranks)
      throw ConfigError(fmt::format("a user may run {} ranks at a time (smpd.max_ranks).", origin->caps.ranks));
  }
  world.ranks.resize(layout.ranks.size());
  if (world.id == 0) {
    status_.set_size(world.size());
    choose_input_ranks(world, options.console);
  }
  const int universe_size =
      options.universe_size > 0 || !job_hosts_ ? options.universe_size : job_hosts_->placer.slots();
  if (options.report_map) log::write(log::Level::error, describe_layout(layout));
  co_await preparation_.prepare(world, layout, universe_size, problems);
  if (problems.empty() && !preparation_.is_cancelled()) preparation_.report_bindings(world);
}

Task<std::optional<ExitReason>> Launch::prepare_in_slots(World& world) {
  Problems skipped;
  for (int failures = 0;; ++failures) {
    Problems problems;
    if (failures == kFailuresBeforeProbing) co_await probe(world, reservation_->usable_hosts(), problems);
    Reservation::Outcome outcome{Reservation::Outcome::raced};
    if (problems.empty()) outcome = co_await reserve(world, problems);
    if (outcome.kind == Reservation::Outcome::granted)
      co_await prepare_placed(world, place(world, std::move(outcome.listed)), problems);
    if (preparation_.is_cancelled()) co_return std::nullopt;

    skipped.add(problems);
    if (outcome.kind == Reservation::Outcome::impossible) {
      ExitReason reason = skipped.summary().value_or(ExitReason());
      reason.text = trim(reason.text + '\n' + outcome.text);
      co_return reason;
    }
    if (problems.empty()) break;
    if (!skip(problems)) co_return skipped.summary();
    world.ranks.clear();
    world.nodes.clear();
    nodes_.clear();
    reservation_->release();
  }
  reservation_->announce();
  co_return std::nullopt;
}

// Ends early, as `raced`, if a node turns out to have a problem.
Task<Reservation::Outcome> Launch::reserve(const World& world, Problems& problems) {
  using Outcome = Reservation::Outcome;
  const Reservation::Plan plan = [&](const std::vector<Host>& listed) { return place(world, listed).shares; };
  while (problems.empty() && !preparation_.is_cancelled()) {
    co_await reservation_->survey();
    const std::size_t counted = listed_counts_.size();
    co_await count_listed(problems);
    if (listed_counts_.size() != counted || !problems.empty()) continue;

    const Outcome outcome = co_await reservation_->attempt(plan);
    if (outcome.kind == Outcome::granted || outcome.kind == Outcome::impossible) co_return outcome;
    if (outcome.kind == Outcome::raced) continue;
    status_.wait_for(outcome.text);
    nodes_.clear();
    // A slip in the command is better found now than after the wait.
    std::vector<Host> usable = reservation_->usable_hosts();
    if (!reservation_->is_at_front() || (uses_list_ && usable.empty()) || std::exchange(has_probed_, true)) {
      context_.detachment.release_caller();
      co_await reservation_->pause();
    } else {
      usable.resize(uses_list_ ? 1 : 0);
      co_await probe(world, std::move(usable), problems);
      has_probed_ = problems.empty();
    }
  }
  co_return Outcome{Outcome::raced};
}

Task<> Launch::count_listed(Problems& problems) {
  if (context_.options.binding.ranks_per_object == 0 || !uses_list_) co_return;
  std::vector<std::string> names;
  for (const Host& host : reservation_->usable_hosts()) {
    if (!listed_counts_.contains(lower_case(host.name))) names.push_back(host.name);
  }
  if (names.empty()) co_return;
  std::map<std::string, int> counts = co_await preparation_.count_slots(std::move(names), problems);
  if (!problems.empty() || preparation_.is_cancelled()) co_return;
  listed_counts_.merge(counts);
  nodes_.clear();
}

// Tries each section on its first host or, if the list is to give that, on each of `listed`. No rank starts.
Task<> Launch::probe(const World& world, std::vector<Host> listed, Problems& problems) {
  if (preparation_.stages()) co_return;
  Layout layout;
  std::set<std::string> seen;
  for (std::size_t index = 0; index < world.sections.size(); ++index) {
    const std::vector<Host>& named = lacks_hosts(world.sections[index]) ? own_hosts_ : world.sections[index].hosts;
    std::vector<Host> hosts = named.empty() ? listed : std::vector<Host>{named.front()};
    if (context_.options.route == RouteKind::local) hosts = {{host_name()}};
    for (const Host& host : hosts) {
      if (!reservation_->is_usable(host.name)) continue;
      layout.ranks.push_back({host.name, static_cast<std::int32_t>(index)});
      if (seen.insert(lower_case(host.name)).second) layout.shares.push_back({host.name, 0});
    }
  }
  if (layout.ranks.empty()) co_return;
  World trial{.sections = world.sections};
  co_await preparation_.prepare(trial, layout, 0, problems);
  if (problems.empty() && !preparation_.is_cancelled()) nodes_.clear();
}

bool Launch::skip(const Problems& problems) {
  for (const auto& [host, fault] : problems.faults()) {
    if (!reservation_->can_skip(host)) return false;
    reservation_->exclude(host, fault);
  }
  return true;
}

}  // namespace tessera::manager
