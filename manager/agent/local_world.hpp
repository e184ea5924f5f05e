#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "manager/agent/binding/binding.hpp"
#include "manager/agent/program.hpp"
#include "manager/agent/rank.hpp"
#include "manager/agent/stage.hpp"
#include "protocol/pmi_wire.hpp"

namespace tessera::manager {

// This node's part of a world: it starts the ranks and is their PMI-1 server.
class LocalWorld {
 public:
  LocalWorld(const AgentContext& agent, Prepare plan) : agent_(agent), plan_(std::move(plan)) {}

  // `other_ranks` of this job are running here already.
  Prepared prepare(const Stage& stage, int other_ranks);
  void start();
  void fence_reached(Fence fence);

  // By process number; empty until the world starts.
  std::map<std::int32_t, Rank>& ranks() { return ranks_; }
  bool has_started() const { return !ranks_.empty(); }
  bool is_done() const;

 private:
  void bind(int other_ranks);
  Environment environment_of(std::size_t local_index) const;
  void serve(const LocalRank& place, std::string_view line);
  pmi::Message put(const pmi::Message& request);
  pmi::Message get(const pmi::Message& request) const;
  void enter_fence();

  const AgentContext& agent_;
  Prepare plan_;
  std::map<std::int32_t, Program> programs_;  // of the sections that have a rank here
  Bindings bindings_;
  std::vector<std::string> records_;  // their names, if the ranks are profiled
  std::size_t other_ranks_ = 0;
  int processors_ = 1;  // that the ranks have between them
  std::map<std::int32_t, Rank> ranks_;
  bool has_joined_ = false;

  std::unordered_map<std::string, std::string> store_;
  std::vector<Entry> unshared_;
  std::size_t in_fence_ = 0;
};

}  // namespace tessera::manager
