#include "manager/agent/binding/binding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>

#include "support/text.hpp"

namespace tessera::manager {
namespace {

// Cores that are handed out in turn: those of a socket, or all of them.
struct Pool {
  std::vector<Core> cores;
  std::size_t taken = 0;

  const Core& take() { return cores[taken++ % cores.size()]; }
};

std::vector<Core> each_as_a_core(const Processors& processors) {
  std::vector<Core> cores;
  for (const std::uint32_t processor : processors) cores.push_back({.threads = {processor}});
  return cores;
}

// The cores of a node that `wanted` threads fill exactly, or none.
std::vector<Core> cores_filled_by(std::size_t wanted, bool any_order_will_do, const Machine& machine) {
  if (wanted == machine.allowed.size()) {
    if (any_order_will_do) return each_as_a_core(machine.allowed);
    Processors neighbours_together;
    for (const Core& core : machine.scan()) {
      neighbours_together.insert(neighbours_together.end(), core.threads.begin(), core.threads.end());
    }
    return each_as_a_core(neighbours_together);
  }
  constexpr std::size_t kMostThreadsPerCore = 8;
  const bool might_fill = wanted < machine.allowed.size() && wanted * kMostThreadsPerCore >= machine.allowed.size();
  if (!machine.may_have_threads || !might_fill) return {};
  std::vector<Core> cores = machine.scan();
  return cores.size() == wanted ? cores : std::vector<Core>();
}

std::vector<Pool> make_pools(const std::vector<Core>& cores, bool by_socket) {
  std::vector<Pool> pools;
  for (const Core& core : cores) {
    if (pools.empty() || (by_socket && pools.back().cores.back().socket != core.socket)) pools.emplace_back();
    pools.back().cores.push_back(core);
  }
  return pools;
}

Processors take_processors(Pool& pool, int count, bool whole_sockets) {
  Processors processors;
  const auto add = [&](const Core& core) {
    processors.insert(processors.end(), core.threads.begin(), core.threads.end());
  };
  for (std::size_t i = 0; i < std::min(static_cast<std::size_t>(count), pool.cores.size()); ++i) {
    const Core& taken = pool.take();
    add(taken);
    for (const Core& core : pool.cores) {
      if (whole_sockets && core.socket == taken.socket) add(core);
    }
  }
  std::ranges::sort(processors);
  processors.erase(std::unique(processors.begin(), processors.end()), processors.end());
  return processors;
}

}  // namespace

std::vector<Processors> bind_ranks(const BindingPolicy& policy, std::vector<int> threads, const Machine& machine) {
  std::vector<Processors> bindings(threads.size());
  if (policy.bind_to == Unit::none) return bindings;
  if (policy.cores_per_rank > 0) std::ranges::fill(threads, policy.cores_per_rank);

  const bool was_asked =
      policy.bind_to != Unit::unspecified || policy.map_by != Unit::unspecified || policy.cores_per_rank > 0;
  const auto wanted = std::accumulate(threads.begin(), threads.end(), std::size_t{0});
  const std::vector<Core> cores =
      was_asked ? machine.scan() : cores_filled_by(wanted, wanted == threads.size(), machine);
  if (cores.empty()) return bindings;

  const bool by_socket =
      policy.map_by == Unit::socket || (policy.map_by == Unit::unspecified && policy.bind_to == Unit::socket);
  const bool whole_sockets = policy.bind_to == Unit::socket ||
                             (policy.bind_to == Unit::unspecified && by_socket && policy.cores_per_rank == 0);
  std::vector<Pool> pools = make_pools(cores, by_socket);
  for (std::size_t rank = 0; rank < bindings.size(); ++rank) {
    bindings[rank] = take_processors(pools[rank % pools.size()], threads[rank], whole_sockets);
  }
  return bindings;
}

std::string describe_binding(const Processors& processors) {
  if (processors.empty()) return "not bound";
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < processors.size(); first = ++last) {
    while (last + 1 < processors.size() && processors[last + 1] == processors[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(processors[first])
                                 : fmt::format("{}-{}", processors[first], processors[last]));
  }
  return fmt::format("bound to processor{} {}", processors.size() == 1 ? "" : "s", join(runs, ","));
}

}  // namespace tessera::manager
