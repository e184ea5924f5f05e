#include <fmt/format.h>

#include <algorithm>

#include "manager/cluster/skipped_nodes.hpp"
#include "support/json.hpp"
#include "support/os/cores.hpp"
#include "support/os/host_name.hpp"
#include "support/os/installation.hpp"
#include "support/text.hpp"
#include "tools/mpictl/survey.hpp"
#include "tools/mpictl/table.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;

struct NodeState {
  std::string name;
  std::string state;
  std::string reason;
  std::string version;
  int slots = 0;
  service::Load load;
};

NodeState state_of(const Contact& node, int listed_slots) {
  if (!node.error.empty())
    return {.name = node.host, .state = "down", .reason = gist_of(node.fault), .slots = listed_slots};
  const service::Welcome& facts = node.facts;
  const int given = listed_slots > 0 ? listed_slots : facts.slots;
  NodeState state{
      .name = node.host, .version = facts.release, .slots = given > 0 ? given : facts.cores, .load = facts.load};
  if (facts.load.is_drained) {
    state.state = facts.load.used > 0 ? "draining" : "drained";
    state.reason = facts.load.drain_reason;
  } else {
    state.state = facts.load.used == 0 ? "idle" : facts.load.used < state.slots ? "busy" : "full";
    if (!facts.settings_mistake.empty()) state.reason = "has a mistake in its settings";
  }
  return state;
}

std::vector<NodeState> find_states(const Invocation& invocation) {
  Survey survey(invocation);
  const std::vector<Contact> nodes = survey.reach_lab();
  if (!nodes.empty() && !survey.client.can_call()) {
    throw std::runtime_error(
        fmt::format("the nodes cannot be asked: {}.\n  An administrator starts it with: smpd -start",
                    survey.client.why_no_service()));
  }
  std::vector<NodeState> states;
  for (const Contact& node : nodes) {
    const auto entry = std::ranges::find(survey.listed, node.host, &NodeEntry::host);
    if (entry != survey.listed.end()) states.push_back(state_of(node, entry->slots));
    if (survey.listed.empty()) states.push_back(state_of(node, 0));
  }
  if (states.empty()) {
    states.push_back({host_name(), "idle", "no smpd runs to count its load", std::string(version()), usable_cores()});
  }
  return states;
}

json::value json_of(const NodeState& node) {
  json::array users;
  for (const service::UserRanks& user : node.load.users)
    users.push_back(json::object{{"name", json_text(user.name)}, {"ranks", user.ranks}});
  return json::object{{"name", json_text(node.name)},
                      {"state", json_text(node.state)},
                      {"reason", json_text(node.reason)},
                      {"version", json_text(node.version)},
                      {"slots", node.slots},
                      {"load", node.load.used},
                      {"waiting", node.load.waiting},
                      {"users", std::move(users)}};
}

Row row_of(const NodeState& node) {
  const bool is_down = node.state == "down";
  std::vector<std::string> users;
  users.reserve(node.load.users.size());
  for (const service::UserRanks& user : node.load.users) users.push_back(fmt::format("{}:{}", user.name, user.ranks));
  return {node.name,
          node.state,
          is_down ? "-" : node.version,
          node.slots > 0 ? std::to_string(node.slots) : "-",
          is_down ? "-" : std::to_string(node.load.used),
          users.empty() ? "-" : join(users, ","),
          node.reason};
}

}  // namespace

int nodes(const Invocation& invocation) {
  const std::vector<NodeState> states = find_states(invocation);
  if (invocation.has("json")) {
    json::array items;
    for (const NodeState& node : states) items.push_back(json_of(node));
    fmt::print("{}\n", json::serialize(items));
  } else {
    std::vector<Row> rows{{"NODE", "STATE", "VERSION", "SLOTS", "LOAD", "USERS", "NOTE"}};
    for (const NodeState& node : states) rows.push_back(row_of(node));
    print_table("<<<>><<", rows);
  }
  return 0;
}

}  // namespace tessera::mpictl
