#include <fmt/format.h>
#include <tessera/transport.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "core/config/doubts.hpp"
#include "core/plugin/plugins.hpp"
#include "manager/io/signals.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "support/os/installation.hpp"
#include "support/printable.hpp"
#include "support/text.hpp"
#include "tools/mpictl/check/folders.hpp"
#include "tools/mpictl/check/node_names.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;

constexpr std::int64_t kLargestClockError = 30;

struct Interruption {
  int status;
};

class Check {
 public:
  explicit Check(const Invocation& invocation)
      : invocation_(invocation),
        survey_(invocation),
        supervisor_(survey_.loop, survey_.settings),
        signals_(survey_.loop, [](tessera_signal signal) {
          // Unwinding takes the markers out of the user's folders.
          if (signal <= TESSERA_SIGNAL_QUIT) throw Interruption{Signals::exit_status(signal)};
          if (signal == TESSERA_SIGNAL_SUSPEND) Signals::suspend_self();
        }) {}

  int run() {
    check_this_machine();
    nodes_ = survey_.reach_listed(false);
    if (nodes_.empty()) findings_.report(Verdict::note, "no nodes are listed. To list them: smpd -sethosts HOST...");
    check_managers();
    check_node_names(nodes_, findings_);
    leave_drained_nodes_out();
    if (std::ranges::any_of(nodes_, [](const Contact& node) { return !node.this_machine; })) try_jobs();
    return findings_.has_fault() ? 1 : 0;
  }

 private:
  void check_this_machine() {
    Plugins plugins(survey_.settings);
    const std::vector<const tessera_plugin*> transports = plugins.chosen_transports();
    plugins.chosen("auth");
    const int port = tcp_options(survey_.settings).port;
    const std::vector<std::string> doubts = doubts_about(survey_.settings);
    if (doubts.empty()) findings_.report(Verdict::ok, "the settings, and the plugins that they name");
    for (const std::string& doubt : doubts) findings_.report(Verdict::fault, doubt);
    note_unused_devices(plugins, transports);

    if (survey_.client.has_service()) {
      findings_.report(Verdict::ok, fmt::format("smpd runs on this machine's port {}", port));
    } else if (!invocation_.phrase) {
      findings_.report(Verdict::note, survey_.client.why_no_service() + ". Jobs on this machine alone need none.");
    }
  }

  void note_unused_devices(Plugins& plugins, const std::vector<const tessera_plugin*>& chosen) {
    for (const PluginFile& file : plugins.survey()) {
      if (file.kind != "transport" || file.plugin == nullptr || std::ranges::count(chosen, file.plugin) > 0) continue;
      const auto find_devices = full_table<tessera_transport>(*file.plugin).find_devices;
      std::array<char, 256> devices{};
      if (find_devices != nullptr) find_devices(devices.data(), devices.size());
      if (devices.front() == '\0') continue;
      findings_.report(Verdict::note,
                       fmt::format("this machine has {}, which stands unused.\n  To use it, put this in each node's "
                                   "mpich.yaml: transport: [shm, {}, tcp]\n  {}: {}.",
                                   devices.data(), file.name, file.name, file.plugin->summary));
    }
  }

  // Leaves the nodes that have answered.
  void check_managers() {
    if (std::ranges::none_of(nodes_, &Contact::this_machine)) {
      Contact own(host_name());
      run_to_end(survey_.loop, survey_.client.open_service(own));
      if (!own.facts.settings_mistake.empty()) findings_.report(Verdict::fault, own.explain_settings_mistake());
    }
    for (Contact& node : nodes_) {
      node.channel.reset();
      if (node.error.empty() && !node.facts.secret_fault.empty())
        node.error = fmt::format("node {} serves no other node: {}.", node.host, printable(node.facts.secret_fault));
      if (!node.error.empty()) {
        findings_.report(Verdict::fault, node.error);
      } else if (!node.facts.settings_mistake.empty()) {
        findings_.report(Verdict::fault, node.explain_settings_mistake());
      } else {
        findings_.report(Verdict::ok, fmt::format("node {} ({}): Tessera {}, {} cores", node.host,
                                                  node.this_machine ? "this machine" : node.place,
                                                  printable(node.facts.release), node.facts.cores));
      }
    }
    std::erase_if(nodes_, [](const Contact& node) { return !node.error.empty(); });
  }

  void leave_drained_nodes_out() {
    for (const Contact& node : nodes_) {
      if (!node.facts.load.is_drained) continue;
      findings_.report(Verdict::note,
                       fmt::format("node {0} {1}\n  No job is tried on it. To bring it back: mpictl resume {0}",
                                   node.host, printable(node.facts.load.explain_drain())));
    }
    if (std::erase_if(nodes_, [](const Contact& node) { return node.facts.load.is_drained; }) > 0 && nodes_.empty())
      findings_.report(Verdict::fault, "no node takes jobs: all that answer are drained.");
  }

  const char* obstacle_to_jobs() const {
    if (invocation_.phrase) return "that takes a stored password, and not --phrase";
    if (kOnWindows || !own_user().administrator || survey_.settings.flag("smpd.allow_root")) return nullptr;
    return "root runs no job for the network.\n  Run mpictl check as an ordinary user too";
  }

  void try_jobs() {
    if (const char* obstacle = obstacle_to_jobs()) {
      return findings_.report(
          Verdict::note,
          fmt::format("accounts, folders and whether ranks reach each other are not checked: {}.", obstacle));
    }
    Probes probes(invocation_, survey_, supervisor_);
    inspect_nodes(probes);
    if (nodes_.size() < 2) return;
    if (probes.ranks_reach_each_other(nodes_)) {
      findings_.report(Verdict::ok, fmt::format("ranks on these {} nodes reach each other", nodes_.size()));
    } else {
      findings_.report(Verdict::fault, "a job of one rank on each of these nodes has failed, as mpiexec says above.");
    }
  }

  // Leaves the nodes on which a rank can start.
  void inspect_nodes(Probes& probes) {
    const std::list<MarkedFolder> folders = mark_folders(findings_);
    std::vector<std::string> arguments;
    // The "./" keeps a file named ":" from starting a section.
    for (const MarkedFolder& folder : folders)
      arguments.insert(arguments.end(), {folder.path(), "./" + folder.entry()});
    const std::vector<NodeProbe> results = probes.inspect(nodes_, arguments);

    for (const NodeProbe& probe : results) {
      if (!probe.inspection) {
        findings_.collect(Verdict::fault, probe.node->host, probe.failure);
        continue;
      }
      judge_account(*probe.node, *probe.inspection, folders);
      judge_settings(*probe.node, *probe.inspection);
      judge_machine(probe);
    }
    for (std::size_t index = 0; const MarkedFolder& folder : folders) folder.judge(results, index++, findings_);

    std::set<std::string> unfit;
    for (const NodeProbe& probe : results) {
      const std::string& host = probe.node->host;
      if (!probe.inspection || !probe.inspection->settings_mistake.empty()) unfit.insert(host);
      if (!findings_.has_collected(host)) findings_.collect(Verdict::ok, host, "your account, folders and settings");
    }
    findings_.report_collected();
    std::erase_if(nodes_, [&](const Contact& node) { return unfit.contains(node.host); });
  }

  // An account that smpd.accounts maps to another name is meant to be another.
  void judge_account(const Contact& node, const Inspection& seen, const std::list<MarkedFolder>& folders) {
    if (kOnWindows || node.facts.windows || seen.account != own_user().name || seen.user_number == own_user_number())
      return;
    for (std::size_t index = 0; const MarkedFolder& folder : folders) {
      if (folder.shows_same_owner(seen, index++)) return;
    }
    findings_.collect(Verdict::fault, node.host,
                      fmt::format("your account has the uid {0} there, and {1} here, so shared files are not its "
                                  "own.\n  Give it the same on every node: usermod -u {1} {2}",
                                  seen.user_number, own_user_number(), own_user().name));
  }

  void judge_settings(const Contact& node, const Inspection& seen) {
    // Its manager's complaint about the file has been reported.
    if (!seen.settings_mistake.empty() && seen.settings_mistake != node.facts.settings_mistake)
      findings_.collect(Verdict::fault, node.host,
                        "a rank cannot read its settings.\n  " + printable(seen.settings_mistake));
    for (const std::string& doubt : seen.doubts) {
      if (!node.this_machine && node.facts.settings_mistake.empty())
        findings_.collect(Verdict::fault, node.host, printable(doubt));
    }

    const std::vector<std::string> ends = split(seen.ports, '-');
    const std::int64_t first = ends.empty() ? 0 : parse_integer(ends.front()).value_or(0);
    if (first <= 0) return;
    const std::int64_t ports = std::max(parse_integer(ends.back()).value_or(0), first) - first + 1;
    const auto entry = std::ranges::find(survey_.listed, node.host, &NodeEntry::host);
    const int slots = entry != survey_.listed.end() && entry->slots > 0 ? entry->slots : node.facts.cores;
    if (ports >= slots) return;
    findings_.collect(Verdict::fault, node.host,
                      fmt::format("tcp.ports is {}, which is too few for {} slots.\n  Give it a port for each rank, "
                                  "and open those in the firewall.",
                                  printable(seen.ports), slots));
  }

  void judge_machine(const NodeProbe& probe) {
    const Contact& node = *probe.node;
    if (std::abs(probe.clock_error) > kLargestClockError) {
      findings_.collect(Verdict::note, node.host,
                        fmt::format("its clock is {} this machine's by more than {} s, which misleads make and the "
                                    "history.\n  Set both by NTP.",
                                    probe.clock_error > 0 ? "ahead of" : "behind", kLargestClockError));
    }
    if (!kOnWindows && !node.facts.windows && node.facts.prefix != installation_prefix()) {
      findings_.collect(Verdict::note, node.host,
                        fmt::format("Tessera is in {}, and here in {}.\n  Use one prefix on all nodes, since programs "
                                    "look for the library there.",
                                    printable(node.facts.prefix), installation_prefix()));
    }
  }

  const Invocation& invocation_;
  Survey survey_;
  ProcessSupervisor supervisor_;
  Signals signals_;
  Findings findings_;
  std::vector<Contact> nodes_;
};

}  // namespace

int check(const Invocation& invocation) {
  try {
    return Check(invocation).run();
  } catch (const Interruption& interruption) {
    return interruption.status;
  } catch (const ConfigError& error) {
    throw ConfigError(
        fmt::format("{}\n  An smpd that is running keeps its last good settings in force.", error.what()));
  }
}

}  // namespace tessera::mpictl
