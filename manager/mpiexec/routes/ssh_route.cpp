#include <fmt/format.h>

#include "manager/mpiexec/launch/hosts.hpp"
#include "manager/mpiexec/routes/command_route.hpp"
#include "manager/os/prompt.hpp"
#include "manager/protocol/agent_contract.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr double kLoginDeadlineSeconds = 14;
constexpr int kSshsOwnFailure = 255;
constexpr int kNotFound = 127;

bool wants_an_answer(const RemoteCommand::Outcome& failure) {
  const auto says = [&](const char* words) { return failure.output.find(words) != std::string::npos; };
  return failure.status == kSshsOwnFailure && (says("Permission denied") || says("Host key verification failed"));
}

class SshRoute final : public CommandRoute {
 public:
  explicit SshRoute(const JobContext& context) : CommandRoute(context, "ssh", kLoginDeadlineSeconds) {}

  std::vector<Host> default_hosts() override {
    std::vector<Host> hosts;
    for (const NodeEntry& node : context().settings.nodes()) hosts.push_back({node.host, std::max(node.slots, 1)});
    return hosts;
  }

 private:
  // A scheduler may add or drop the domain. Any other name, even an address of ours, may mean something else in the
  // user's ssh configuration.
  bool is_this_machine(const std::string& host) const override {
    if (!context().allocation.hosts.empty()) return names_this_machine(host);
    return lower_case(host) == "localhost" || lower_case(host) == lower_case(host_name());
  }

  // ssh always goes through the remote shell, so the command holds nothing of the user's but the installation's path.
  std::vector<std::string> arguments(const std::string& host, bool may_ask) const override {
    std::string path;
    for (const char letter : agent_program()) path += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    // ssh gives up on a cut link when the agent does, for lack of heartbeats.
    std::vector<std::string> words{"-T", "-oConnectTimeout=10", "-oServerAliveInterval=1", "-oServerAliveCountMax=28"};
    if (!may_ask) words.emplace_back("-oBatchMode=yes");
    words.insert(words.end(), {"--", host, fmt::format("exec '{}' {}", path, kAnnounceArgument)});
    return words;
  }

  bool can_ask() const { return can_prompt() && !context().options.account.never_ask; }
  bool should_ask(const RemoteCommand::Outcome& failure) const override {
    return wants_an_answer(failure) && can_ask();
  }

  std::string explain(const std::string& host, const RemoteCommand::Outcome& failure) const override {
    if (failure.status == kNotFound) {
      return fmt::format("node {} lacks Tessera. Install it there too, so that it has {}.", host, agent_program());
    }
    if (failure.status != kSshsOwnFailure)
      return fmt::format("node {}: the agent ended with status {}.", host, failure.status.value_or(1));
    if (!wants_an_answer(failure) || can_ask()) return fmt::format("node {}: ssh could not log in.", host);
    return fmt::format(
        "node {0}: ssh could not log in, and there is no terminal at which to ask for a password or to "
        "confirm a host key.\n  Set up keys, so that \"ssh {0} true\" asks nothing.",
        host);
  }
};

}  // namespace

std::unique_ptr<Route> route_through_ssh(const JobContext& context) { return std::make_unique<SshRoute>(context); }

}  // namespace tessera::manager
