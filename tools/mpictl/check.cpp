#include <fmt/format.h>
#include <tessera/transport.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "core/plugin/plugins.hpp"
#include "manager/io/pipes.hpp"
#include "manager/io/supervisor.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "support/os/installation.hpp"
#include "support/printable.hpp"
#include "tools/mpictl/survey.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;

constexpr const char* kJobSeconds = "120";

void report(std::string_view status, std::string_view text) {
  std::string line = fmt::format("{:7}{}\n", status, text);
  for (std::size_t place = 0; (place = line.find("\n  ", place)) != std::string::npos;) line.insert(++place, "       ");
  fmt::print("{}", line);
  std::fflush(stdout);
}

std::string program_in(const std::string& prefix, std::string_view path, bool windows) {
  return fmt::format("{}/{}{}", prefix, path, windows ? ".exe" : "");
}

// One rank on each node, through the same mpiexec, accounts and transports as any job.
std::vector<std::string> trial_job(const Invocation& invocation, const std::vector<Contact>& nodes) {
  std::vector<std::string> words{program_in(installation_prefix(), "bin/mpiexec", kOnWindows), "-timeout", kJobSeconds};
  for (const Override& setting : invocation.overrides) words.insert(words.end(), {"--mca", setting.key, setting.value});
  for (const Contact& node : nodes) {
    const std::string& prefix = node.facts.prefix;
    words.insert(words.end(), {"-n", "1", "-host", node.host, "-wdir", prefix,
                               program_in(prefix, "libexec/tessera-reach", node.facts.windows), ":"});
  }
  words.pop_back();
  return words;
}

bool succeeds(EventLoop& loop, ProcessSupervisor& supervisor, const std::vector<std::string>& words) {
  const Handle no_input = empty_input();
  int status = 0;
  supervisor.spawn(
      {.program = words.front(), .arguments = words, .standard = {no_input.get(), Handle::kNone, Handle::kNone}},
      [&](const tessera_exit& exit) {
        status = exit.status;
        loop.stop();
      });
  loop.run();
  return status == 0;
}

const char* obstacle_to_trial(const Invocation& invocation, const Settings& settings,
                              const std::vector<Contact>& nodes) {
  if (nodes.size() < 2) return "that takes two nodes";
  if (invocation.phrase) return "that takes a stored password, and not --phrase";
  if (kOnWindows || !own_user().administrator || settings.flag("smpd.allow_root")) return nullptr;
  return "root runs no job for the network.\n  Run mpictl check as an ordinary user too";
}

void note_unused_devices(Plugins& plugins, const std::vector<const tessera_plugin*>& chosen) {
  for (const PluginFile& file : plugins.survey()) {
    if (file.kind != "transport" || file.plugin == nullptr || std::ranges::count(chosen, file.plugin) > 0) continue;
    const auto find_devices = full_table<tessera_transport>(*file.plugin).find_devices;
    std::array<char, 256> devices{};
    if (find_devices != nullptr) find_devices(devices.data(), devices.size());
    if (devices.front() == '\0') continue;
    report("note", fmt::format("this machine has {}, which stands unused.\n  To use it, put this in each node's "
                               "mpich.yaml: transport: [shm, {}, tcp]\n  {}: {}.",
                               devices.data(), file.name, file.name, file.plugin->summary));
  }
}

int check_all(const Invocation& invocation) {
  Survey survey(invocation);
  ProcessSupervisor supervisor(survey.loop, survey.settings);
  Plugins plugins(survey.settings);
  const std::vector<const tessera_plugin*> transports = plugins.chosen_transports();
  plugins.chosen("auth");
  const int port = tcp_options(survey.settings).port;
  report("ok", "the settings, and the plugins that they name");
  note_unused_devices(plugins, transports);

  if (survey.client.has_service()) {
    report("ok", fmt::format("smpd runs on this machine's port {}", port));
  } else if (!invocation.phrase) {
    report("note", survey.client.why_no_service() + ". Jobs on this machine alone need none.");
  }

  std::vector<Contact> nodes = survey.reach_listed(false);
  if (nodes.empty()) report("note", "no nodes are listed. To list them: smpd -sethosts HOST...");
  bool settings_are_good = true;
  if (std::ranges::none_of(nodes, &Contact::this_machine)) {
    Contact own(host_name());
    run_to_end(survey.loop, survey.client.open_service(own));
    settings_are_good = own.facts.settings_mistake.empty();
    if (!settings_are_good) report("FAULT", own.explain_settings_mistake());
  }
  for (Contact& node : nodes) {
    if (node.error.empty() && !node.facts.secret_fault.empty()) {
      node.error = fmt::format("node {} serves no other node: {}.", node.host, printable(node.facts.secret_fault));
    }
    const std::string facts =
        fmt::format("node {} ({}): Tessera {}, {} cores", node.host, node.this_machine ? "this machine" : node.place,
                    printable(node.facts.release), node.facts.cores);
    if (node.error.empty() && !node.facts.settings_mistake.empty()) {
      report("FAULT", node.explain_settings_mistake());
      settings_are_good = false;
    } else {
      report(node.error.empty() ? "ok" : "FAULT", node.error.empty() ? facts : node.error);
    }
    node.channel.reset();
  }
  const bool nodes_work = std::erase_if(nodes, [](const Contact& node) { return !node.error.empty(); }) == 0;

  if (const char* obstacle = obstacle_to_trial(invocation, survey.settings, nodes)) {
    if (!nodes.empty()) report("note", fmt::format("whether ranks reach each other is not checked: {}.", obstacle));
  } else if (succeeds(survey.loop, supervisor, trial_job(invocation, nodes))) {
    report("ok", fmt::format("ranks on these {} nodes reach each other", nodes.size()));
  } else {
    report("FAULT", "a job of one rank on each of these nodes has failed, as mpiexec says above.");
    return 1;
  }
  return nodes_work && settings_are_good ? 0 : 1;
}

}  // namespace

int check(const Invocation& invocation) {
  try {
    return check_all(invocation);
  } catch (const ConfigError& error) {
    throw ConfigError(
        fmt::format("{}\n  An smpd that is running keeps its last good settings in force.", error.what()));
  }
}

}  // namespace tessera::mpictl
