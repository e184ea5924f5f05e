#include "manager/mpiexec/launch/preparation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/log/log.hpp"
#include "manager/mpiexec/launch/plan.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

// Looking for a program may have to wait for a network folder to be mounted.
constexpr double kAnswerSeconds = 60;

}  // namespace

Preparation::Preparation(const JobContext& context, Route& route, Nodes& nodes, const JobSummary& job)
    : context_(context), route_(route), nodes_(nodes), job_(job) {}

Task<std::map<std::string, int>> Preparation::count_slots(std::vector<std::string> hosts, Problems& problems) {
  std::map<std::string, int> slots;
  std::vector<NodeShare> shares;
  for (const std::string& host : hosts) {
    if (slots.emplace(lower_case(host), 1).second) shares.push_back({host, 0});
  }
  const std::vector<NodeFault> unreachable = co_await nodes_.connect(job_, shares);
  problems.add_unreachable(unreachable);
  if (is_cancelled_ || !problems.empty()) co_return slots;

  problems_ = &problems;
  for (const NodeShare& share : shares) {
    const Node* node = nodes_.find(share.host);
    if (awaited_.insert(node).second) node->send(CountSlots{context_.options.binding});
  }
  co_await await_answers("reading its topology", problems);
  problems_ = nullptr;
  for (auto& [host, count] : slots) count = std::max(slot_counts_[nodes_.find(host)], 1);
  co_return slots;
}

Task<> Preparation::prepare(World& world, const Layout& layout, int universe_size, Problems& problems) {
  const std::vector<NodeFault> unreachable = co_await nodes_.connect(job_, layout.shares);
  if (is_cancelled_) co_return;
  problems.add_unreachable(unreachable);
  assign_nodes(world, layout);

  problems_ = &problems;
  if (stages() && problems.empty()) co_await stage(world, problems);
  if (!is_cancelled_ && (problems.empty() || !stages())) co_await prepare_nodes(world, universe_size, problems);
  problems_ = nullptr;
}

void Preparation::cancel() {
  is_cancelled_ = true;
  staging_.cancel();
  awaited_.clear();
  answered_.notify();
}

Task<> Preparation::await_answers(const char* activity, Problems& problems) {
  co_await answered_.wait_for(kAnswerSeconds, [this] { return awaited_.empty(); });
  for (const Node* node : awaited_)
    problems.add(*node,
                 {1, fmt::format("it has been {} for {} s. Is a network folder stuck?", activity, kAnswerSeconds)});
  awaited_.clear();
}

// A rank whose host could not be reached has no node.
void Preparation::assign_nodes(World& world, const Layout& layout) {
  std::set<Node*> seen;
  world.ranks.resize(layout.ranks.size());
  for (std::size_t rank = 0; rank < layout.ranks.size(); ++rank) {
    world.ranks[rank].section = layout.ranks[rank].section;
    Node* node = world.ranks[rank].node = nodes_.find(layout.ranks[rank].host);
    if (node != nullptr && seen.insert(node).second) world.nodes.push_back(node);
  }
}

Task<> Preparation::stage(const World& world, Problems& problems) {
  std::vector<Node*> lacking;
  for (Node* node : world.nodes) {
    if (!std::exchange(node->has_staged_files, true)) lacking.push_back(node);
  }
  if (lacking.empty()) co_return;
  const Staging::Errors errors = co_await staging_.copy(staged_files_, std::move(lacking));
  for (const auto& [node, error] : errors) problems.add(*node, {1, fmt::format("staging failed: {}.", error)});
}

Task<> Preparation::prepare_nodes(const World& world, int universe_size, Problems& problems) {
  Prepare common = common_plan(context_, world, nodes_, job_);
  common.universe_size = std::max(world.size(), universe_size);
  common.limits = limits_;
  preparing_ = world.id;
  answers_.clear();
  for_each_node_plan(std::move(common), world, nodes_, route_, [&](const Node& node, const Prepare& plan) {
    try {
      for (const ToAgent& message : prepare_messages(plan)) node.send(message);
      awaited_.insert(&node);
    } catch (const ProtocolError& error) {
      problems.add(node, {1, fmt::format("{}.", error.what())});
    }
  });

  co_await await_answers("looking for the program and the working folder", problems);
  for (const auto& [node, prepared] : answers_) {
    for (const Problem& problem : prepared.problems) problems.add(*node, problem);
  }
}

void Preparation::received(Node& node, const Prepared& prepared) {
  if (prepared.world != preparing_ || awaited_.erase(&node) == 0) return;
  answers_[&node] = prepared;
  answered_.notify();
}

void Preparation::received(Node& node, const SlotCount& count) {
  if (awaited_.erase(&node) == 0) return;
  slot_counts_[&node] = count.slots;
  answered_.notify();
}

bool Preparation::lost(Node& node, const std::string& why) {
  if (problems_ == nullptr || is_cancelled_) return false;
  problems_->add_unreachable({{node.name, why, "was lost while the job was starting."}});
  staging_.lost(node);
  awaited_.erase(&node);
  answered_.notify();
  return true;
}

void Preparation::report_bindings(const World& world) const {
  const log::Level level = context_.options.report_bindings ? log::Level::error : log::Level::info;
  if (!log::enabled(level)) return;
  std::map<const Node*, std::size_t> reported;
  for (std::int32_t rank = 0; rank < world.size(); ++rank) {
    const Node* node = world.at(rank).node;
    const auto answer = answers_.find(node);
    if (answer == answers_.end() || reported[node] == answer->second.bindings.size()) continue;
    log::write(level, fmt::format("rank {} on {}: {}", rank, node->name, answer->second.bindings[reported[node]++]));
  }
}

}  // namespace tessera::manager
