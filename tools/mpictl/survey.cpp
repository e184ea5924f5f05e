#include "tools/mpictl/survey.hpp"

#include <algorithm>
#include <set>

#include "core/plugin/plugins.hpp"
#include "manager/io/pipes.hpp"
#include "support/os/host_name.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;

Task<> reach_all(Survey& survey, bool skippable, std::vector<Contact>& nodes) {
  std::vector<NodeEntry>& listed = survey.listed;
  listed = co_await survey.client.node_list();
  if (listed.empty() && !survey.client.has_service()) listed = survey.settings.nodes();
  for (const NodeEntry& entry : listed) {
    if (std::ranges::count(nodes, entry.host, &Contact::host) == 0) nodes.emplace_back(entry.host);
  }
  allow_handles(nodes.size() + kSpareHandles);
  std::vector<Task<>> calls;
  calls.reserve(nodes.size());
  for (Contact& node : nodes) calls.push_back(survey.client.reach(node, skippable));
  co_await together(std::move(calls));
}

}  // namespace

Survey::Survey(const Invocation& invocation)
    : settings(Settings::load(invocation.overrides)), client(loop, settings, invocation.phrase) {
  Plugins(settings).check_settings();
}

std::vector<Contact> Survey::reach_listed(bool skippable) {
  std::vector<Contact> nodes;
  run_to_end(loop, reach_all(*this, skippable, nodes));
  return nodes;
}

std::vector<Contact> Survey::reach_lab() {
  std::vector<Contact> nodes = reach_listed(true);
  if (std::ranges::none_of(nodes, &Contact::this_machine) && client.has_service())
    run_to_end(loop, client.reach(nodes.emplace_back(host_name())));
  std::set<std::string> managers;
  std::erase_if(nodes, [&](const Contact& node) { return node.channel && !managers.insert(node.facts.id).second; });
  return nodes;
}

}  // namespace tessera::mpictl
