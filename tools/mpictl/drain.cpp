#include <fmt/format.h>

#include <stdexcept>

#include "core/log/log.hpp"
#include "manager/io/pipes.hpp"
#include "support/host_ranges.hpp"
#include "tools/mpictl/survey.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;

constexpr std::size_t kMostNamedNodes = 4096;
constexpr std::size_t kMaxReason = 200;

std::vector<Contact> nodes_named(const std::vector<std::string>& words) {
  std::vector<Contact> nodes;
  for (const std::string& word : words) {
    try {
      for (const std::string& host : expand_host_ranges(word)) nodes.emplace_back(host);
    } catch (const std::invalid_argument& error) {
      throw ConfigError(fmt::format("{}.", error.what()));
    }
  }
  if (nodes.empty() || nodes.size() > kMostNamedNodes)
    throw ConfigError(fmt::format("name from 1 to {} nodes.", kMostNamedNodes));
  return nodes;
}

Task<> tell_node(Client& client, Contact& node, Frame request) {
  co_await client.reach(node);
  co_await client.ask(node, std::move(request), service::kDone, "when asked to drain or resume");
}

int tell_nodes(const Invocation& invocation, const service::Drain& request) {
  Survey survey(invocation);
  std::vector<Contact> nodes = nodes_named(invocation.operands);
  allow_handles(nodes.size() + kSpareHandles);
  std::vector<Task<>> calls;
  calls.reserve(nodes.size());
  for (Contact& node : nodes) calls.push_back(tell_node(survey.client, node, service::framed(request)));
  run_to_end(survey.loop, together(std::move(calls)));

  int status = 0;
  for (const Contact& node : nodes) {
    const int used = node.facts.load.used;
    if (!node.error.empty()) {
      log::error("{}", node.error);
      status = 1;
    } else if (request.resumes) {
      fmt::print("{} takes jobs{}.\n", node.host, node.facts.load.is_drained ? " again" : ", and was not drained");
    } else if (used > 0) {
      fmt::print("{} takes no new job. Running jobs still have {} of its slots.\n", node.host, used);
    } else {
      fmt::print("{} is drained.\n", node.host);
    }
  }
  return status;
}

}  // namespace

int drain(const Invocation& invocation) {
  const std::string reason = invocation.has("reason") ? invocation.flags.at("reason") : "";
  if (reason.size() > kMaxReason) throw ConfigError(fmt::format("a reason may have {} bytes at most.", kMaxReason));
  return tell_nodes(invocation, {.reason = reason});
}

int resume(const Invocation& invocation) { return tell_nodes(invocation, {.resumes = true}); }

}  // namespace tessera::mpictl
