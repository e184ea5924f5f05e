#include "manager/agent/binding/binding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "support/number_list.hpp"
#include "support/round_robin.hpp"

namespace tessera::manager {
namespace {

using Objects = std::vector<Processors>;

// Finds the object that holds a processor. One that none holds counts as the first's.
class Owners {
 public:
  explicit Owners(const Objects& objects) {
    for (std::size_t index = 0; index < objects.size(); ++index) {
      for (const std::uint32_t processor : objects[index]) indices_.emplace(processor, index);
    }
  }

  std::size_t operator()(std::uint32_t processor) const {
    const auto found = indices_.find(processor);
    return found != indices_.end() ? found->second : 0;
  }

 private:
  std::unordered_map<std::uint32_t, std::size_t> indices_;
};

Processors union_of(const Objects& objects) {
  Processors all;
  for (const Processors& object : objects) all.insert(all.end(), object.begin(), object.end());
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

// The CPUs of one object, handed out in turn.
struct Pool {
  Objects cpus;
  std::size_t taken = 0;

  Processors take(int count) {
    Objects chosen;
    while (chosen.size() < std::min(static_cast<std::size_t>(count), cpus.size()))
      chosen.push_back(cpus[taken++ % cpus.size()]);
    return union_of(chosen);
  }
};

// What a rank's share is counted in.
Unit cpu_unit(const BindingPolicy& policy) {
  return policy.bind_to == Unit::hwthread || policy.map_by == Unit::hwthread ? Unit::hwthread : policy.cpu;
}

Topology topology_for(const BindingPolicy& policy, const Machine& machine) {
  const auto is_cache = [](Unit unit) { return unit >= Unit::l1cache && unit <= Unit::l3cache; };
  Topology topology = machine.scan(is_cache(policy.bind_to) || is_cache(policy.map_by) || is_cache(policy.rank_by) ||
                                   is_cache(policy.cpu));
  if (policy.cpu_set.empty()) return topology;
  const Objects& cpus = topology.of(policy.cpu);
  Objects kept;
  for (const std::uint32_t cpu : policy.cpu_set) {
    if (cpu >= cpus.size())
      throw std::runtime_error(
          fmt::format("the CPU set names CPU {}, but this job's are 0 to {} here.", cpu, cpus.size() - 1));
    kept.push_back(cpus[cpu]);
  }
  topology.restrict_to(union_of(kept));
  return topology;
}

std::vector<Pool> make_pools(const Objects& objects, const Objects& cpus) {
  const Owners owner(objects);
  std::vector<Pool> pools(objects.size());
  for (const Processors& cpu : cpus) pools[owner(cpu.front())].cpus.push_back(cpu);
  std::erase_if(pools, [](const Pool& pool) { return pool.cpus.empty(); });
  return pools;
}

// The CPUs of each rank.
Objects map_ranks(const BindingPolicy& policy, Unit map_by, const std::vector<int>& threads, const Topology& topology) {
  const Objects& cpus = topology.of(cpu_unit(policy));
  std::vector<Pool> pools = make_pools(topology.of(map_by), cpus);
  // A rank that needs more than one object gets neighbouring ones. OMP_NUM_THREADS alone takes none out of its cache
  // or its socket.
  const auto is_too_small = [most = std::ranges::max(threads)](const Pool& pool) {
    return std::ssize(pool.cpus) < most;
  };
  if ((map_by <= Unit::core || policy.cpus_per_rank > 0) && std::ranges::any_of(pools, is_too_small))
    pools = make_pools(topology.of(Unit::node), cpus);

  const auto block = static_cast<std::size_t>(std::max(policy.ranks_per_object, 1));
  Objects mapped;
  for (std::size_t rank = 0; rank < threads.size(); ++rank)
    mapped.push_back(pools[rank / block % pools.size()].take(threads[rank]));
  return mapped;
}

Objects order_ranks(Objects mapped, Unit rank_by, const Topology& topology) {
  if (rank_by == Unit::unspecified) return mapped;
  const Owners position(topology.of(Unit::hwthread));
  std::ranges::stable_sort(mapped, {}, [&position](const Processors& cpus) { return position(cpus.front()); });
  const Owners owner(topology.of(rank_by));
  return round_robin(std::move(mapped), [&owner](const Processors& cpus) { return owner(cpus.front()); });
}

// Each rank gets the whole of the objects that its CPUs lie in.
void widen(Objects& mapped, const Objects& objects) {
  const Owners owner(objects);
  for (Processors& processors : mapped) {
    Objects holders{processors};
    for (const std::uint32_t processor : processors) {
      if (const Processors& holder = objects[owner(processor)]; holder != holders.back()) holders.push_back(holder);
    }
    processors = union_of(holders);
  }
}

Objects bind_as_asked(const BindingPolicy& policy, const std::vector<int>& threads, const Topology& topology) {
  const Unit map_by = policy.map_by != Unit::unspecified ? policy.map_by : std::max(policy.bind_to, policy.cpu);
  const Unit bind_to = policy.bind_to != Unit::unspecified ? policy.bind_to
                       : policy.cpus_per_rank > 0          ? cpu_unit(policy)
                                                           : map_by;
  Objects mapped = order_ranks(map_ranks(policy, map_by, threads, topology), policy.rank_by, topology);
  widen(mapped, topology.of(bind_to));
  return mapped;
}

Objects bind_explicitly(const Objects& lists, std::size_t ranks, const Topology& topology) {
  const Processors& allowed = topology.of(Unit::node).front();
  Objects bindings;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    for (const std::uint32_t processor : bindings.emplace_back(lists[rank % lists.size()])) {
      if (std::ranges::binary_search(allowed, processor)) continue;
      throw std::runtime_error(fmt::format("-bind-to names processor {}, but this job has only {} here.", processor,
                                           format_number_list(allowed)));
    }
  }
  return bindings;
}

// A job that asks for nothing is bound only if its threads are as many as the processors, or as the cores.
Bindings bind_if_filled(const std::vector<int>& threads, const Machine& machine) {
  constexpr std::size_t kMostThreadsPerCore = 8;
  const auto wanted = std::accumulate(threads.begin(), threads.end(), std::size_t{0});
  const std::size_t processors = machine.allowed.size();
  Bindings bindings{Objects(threads.size())};
  if (wanted == processors && wanted == threads.size()) {
    for (std::size_t rank = 0; rank < wanted; ++rank) bindings.of_rank[rank].push_back(machine.allowed[rank]);
    return bindings;
  }
  const bool fills_cores = wanted < processors && wanted * kMostThreadsPerCore >= processors &&
                           std::cmp_equal(wanted, machine.count_cores(machine.allowed));
  if (wanted != processors && !fills_cores) return bindings;
  const Topology topology = machine.scan(false);
  return {bind_as_asked({.cpu = fills_cores ? Unit::core : Unit::hwthread}, threads, topology),
          topology.is_this_machine};
}

}  // namespace

Bindings bind_ranks(const BindingPolicy& policy, std::vector<int> threads, const Machine& machine) {
  const bool was_asked =
      policy.bind_to != Unit::none &&
      (policy.bind_to != Unit::unspecified || policy.map_by != Unit::unspecified || policy.cpus_per_rank > 0);
  if (threads.empty()) return {};
  if (!was_asked && policy.cpu_set.empty() && policy.explicit_processors.empty())
    return policy.bind_to == Unit::none ? Bindings{Objects(threads.size())} : bind_if_filled(threads, machine);

  const Topology topology = topology_for(policy, machine);
  if (!policy.explicit_processors.empty())
    return {bind_explicitly(policy.explicit_processors, threads.size(), topology), topology.is_this_machine};
  if (!was_asked) return {Objects(threads.size(), topology.of(Unit::node).front()), topology.is_this_machine};
  // Ranks that change places must have shares of one size.
  if (policy.rank_by != Unit::unspecified) std::ranges::fill(threads, std::ranges::max(threads));
  if (policy.cpus_per_rank > 0) std::ranges::fill(threads, policy.cpus_per_rank);
  return {bind_as_asked(policy, threads, topology), topology.is_this_machine};
}

int count_slots(const BindingPolicy& policy, const Machine& machine) {
  const Topology topology = topology_for(policy, machine);
  const std::int64_t slots = policy.ranks_per_object > 0
                                 ? std::ssize(topology.of(policy.map_by)) * policy.ranks_per_object
                                 : std::ssize(topology.of(policy.cpu)) / std::max(policy.cpus_per_rank, 1);
  return static_cast<int>(std::clamp<std::int64_t>(slots, 1, INT32_MAX));
}

std::string Bindings::describe(std::size_t rank) const {
  const Processors& processors = of_rank[rank];
  if (processors.empty()) return "not bound";
  return fmt::format("{}bound to processor{} {}", are_for_this_machine ? "" : "would be ",
                     processors.size() == 1 ? "" : "s", format_number_list(processors));
}

}  // namespace tessera::manager
