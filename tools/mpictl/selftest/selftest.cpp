#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "manager/os/clock.hpp"
#include "manager/os/system.hpp"
#include "manager/os/working_folder.hpp"
#include "support/os/installation.hpp"
#include "support/paths.hpp"
#include "support/printable.hpp"
#include "support/text.hpp"
#include "tools/mpictl/check/findings.hpp"
#include "tools/mpictl/check/probes.hpp"
#include "tools/mpictl/selftest/system_facts.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;
using Clock = std::chrono::steady_clock;

constexpr std::int64_t kUsualComputeSeconds = 60;
constexpr std::int64_t kLongestComputeSeconds = 90;
// For logging on, and for the transfer. A node lets a probe run for no longer than the two together.
constexpr int kSpareSeconds = 60;
constexpr int kFirstLogonSeconds = 140;
// Clients of SMB remember for 5 s that a file is missing, and those of NFS for up to 60 s.
constexpr std::chrono::seconds kLongestCacheTime{kOnWindows ? 15 : 60};
constexpr std::chrono::milliseconds kCachePoll{200};
constexpr const char* kProgram = "libexec/tessera-selftest";

std::string indented(const std::string& output) {
  std::string text;
  for (const std::string& line : split(output, '\n')) text += "\n  " + printable(line);
  return text;
}

Contact this_machine() {
  Contact own(host_name());
  own.facts.prefix = installation_prefix();
  own.facts.windows = kOnWindows;
  return own;
}

class SelfTest {
 public:
  SelfTest(const Invocation& invocation, int compute_seconds)
      : survey_(invocation),
        supervisor_(survey_.loop, survey_.settings),
        probes_(invocation, survey_, supervisor_),
        compute_seconds_(compute_seconds) {}

  int run() {
    describe_this_machine();
    test_endpoint();
    find_nodes();
    test_logons_and_folder();
    test_busy_receiver();
    fmt::print("\n{}\n", findings_.has_fault() ? "Something has failed. If the advice does not mend it, paste all of "
                                                 "this into a bug report."
                                               : "All that was tried works.");
    return findings_.has_fault() ? 1 : 0;
  }

 private:
  void describe_this_machine() const {
    fmt::print("Tessera {} self-test, {}\n", version(), local_time_text());
    fmt::print("machine   {}: {}\n", host_name(), system_version());
    fmt::print("account   {}{}\n", own_user().name, own_user().administrator ? ", an administrator" : "");
    fmt::print("prefix    {}\nfolder    {}\n", installation_prefix(), folder_);
    for (const Setting& setting : survey_.settings.all()) {
      if (setting.text != setting.spec->default_value) fmt::print("setting   {} = {}\n", setting.name, setting.text);
    }
    fmt::print("\n");
  }

  void test_endpoint() {
    const char* name = kOnWindows ? "smpd's pipe" : "smpd's local socket";
    const std::optional<LocalConnection> connection = connect_locally(manager_endpoint(survey_.settings));
    if (!connection) return findings_.report(Verdict::note, survey_.client.why_no_service() + '.');
    const std::optional<std::string> weakness = endpoint_weakness(*connection);
    findings_.report(weakness ? Verdict::fault : Verdict::ok,
                     fmt::format("{} {}.", name, weakness.value_or("is open to its users, and none can take it over")));
  }

  void find_nodes() {
    nodes_ = survey_.reach_listed(false);
    for (Contact& node : nodes_) {
      node.channel.reset();
      if (!node.error.empty()) {
        findings_.report(Verdict::fault, node.error);
      } else if (node.facts.load.is_drained) {
        findings_.report(Verdict::note, fmt::format("node {} is drained, and is left out.", node.host));
      } else {
        findings_.collect(Verdict::ok, node.host,
                          fmt::format("Tessera {} on {}, {} cores", printable(node.facts.release),
                                      node.facts.windows ? "Windows" : "Linux", node.facts.cores));
      }
    }
    findings_.report_collected();
    std::erase_if(nodes_, [](const Contact& node) { return !node.error.empty() || node.facts.load.is_drained; });
    if (!nodes_.empty()) return;
    findings_.report(Verdict::note, "there is no other node to try, so no logon or share is.");
    nodes_.push_back(this_machine());
  }

  // One node at a time, and no further after a logon has failed: a wrong password must not lock the account.
  void test_logons_and_folder() {
    std::vector<Contact> working;
    std::vector<std::pair<std::string, std::string>> written;  // each node and its file
    for (Contact& node : nodes_) {
      if (node.facts.windows != kOnWindows) {
        findings_.report(Verdict::note,
                         fmt::format("node {} runs another system, so the folder is not tried there.", node.host));
        working.push_back(std::move(node));
        continue;
      }
      const std::string file = fmt::format("tessera-selftest-{:08x}", std::random_device()());
      const Clock::time_point begun = Clock::now();
      const ProbeResult result = probes_.run({&node}, kProgram, {"write", file, file}, kFirstLogonSeconds, folder_);
      const std::chrono::duration<double> taken = Clock::now() - begun;
      if (result.status == 0) {
        findings_.report(Verdict::ok, fmt::format("node {}: a rank has started under your account and written to the "
                                                  "folder, in {:.1f} s.",
                                                  node.host, taken.count()));
        written.emplace_back(node.host, file);
      } else {
        findings_.report(Verdict::fault, fmt::format("node {}: a rank that writes to the folder has failed, after "
                                                     "{:.1f} s.{}",
                                                     node.host, taken.count(), indented(result.output)));
      }
      const bool is_rejected = result.output.find("rejects the account") != std::string::npos;
      if (is_rejected && kOnWindows) break;
      if (!is_rejected) working.push_back(std::move(node));
    }
    nodes_ = std::move(working);

    const Clock::time_point deadline = Clock::now() + kLongestCacheTime;
    for (const auto& [host, file] : written) {
      if (await_file(file, deadline)) {
        findings_.collect(Verdict::ok, host, "what was written there is here too.");
      } else {
        findings_.collect(Verdict::fault, host,
                          "what was written there is not here, so the folder is not shared.\n  "
                          "Remove the file tessera-selftest-* there, and try in a shared folder.");
      }
    }
    findings_.report_collected();
  }

  bool await_file(const std::string& name, Clock::time_point deadline) const {
    const std::filesystem::path file = to_path(path_from(folder_, name));
    std::string text;
    while (!std::getline(std::ifstream(file), text) && Clock::now() < deadline) std::this_thread::sleep_for(kCachePoll);
    std::error_code ignored;
    std::filesystem::remove(file, ignored);
    return text == name;
  }

  void test_busy_receiver() {
    if (nodes_.empty()) return;
    std::vector<const Contact*> ranks;
    ranks.reserve(nodes_.size() + 1);
    for (const Contact& node : nodes_) ranks.push_back(&node);
    std::vector<Override> settings;
    const Contact own = this_machine();
    if (ranks.size() == 1) {
      ranks.push_back(&own);
      settings.push_back({"transport", "tcp"});
    }
    findings_.report(Verdict::note,
                     fmt::format("ranks now compute for {} s, while others send to them.", compute_seconds_));
    const ProbeResult result = probes_.run(ranks, kProgram, {"compute", std::to_string(compute_seconds_)},
                                           compute_seconds_ + kSpareSeconds, "", settings);
    if (result.status == 0)
      return findings_.report(Verdict::ok, "the senders have waited, and every byte has arrived.");
    findings_.report(Verdict::fault,
                     fmt::format("that job has failed, with status {}.{}", result.status, indented(result.output)));
  }

  Survey survey_;
  ProcessSupervisor supervisor_;
  Probes probes_;
  int compute_seconds_;
  std::string folder_ = working_folder();
  Findings findings_;
  std::vector<Contact> nodes_;
};

}  // namespace

int selftest(const Invocation& invocation) {
  if (invocation.phrase) throw ConfigError("selftest needs a stored password, and not --phrase.");
  const std::int64_t seconds =
      invocation.has("seconds") ? parse_integer(invocation.flags.at("seconds")).value_or(0) : kUsualComputeSeconds;
  if (seconds < 1 || seconds > kLongestComputeSeconds)
    throw ConfigError(fmt::format("--seconds needs a number from 1 to {}.", kLongestComputeSeconds));
  return SelfTest(invocation, static_cast<int>(seconds)).run();
}

}  // namespace tessera::mpictl
