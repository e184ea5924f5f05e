#include "tools/mpictl/check/probes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <ctime>
#include <memory>

#include "manager/io/pipes.hpp"
#include "manager/os/system.hpp"
#include "support/os/installation.hpp"
#include "support/printable.hpp"
#include "support/text.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;

// Longer than a node has for logging a user on, since that fault says more.
constexpr int kInspectionSeconds = 80;
constexpr int kReachSeconds = 120;
constexpr int kTimedOut = 124;
constexpr std::size_t kMostProbesAtOnce = 64;
constexpr std::size_t kMostProbeOutput = std::size_t{64} << 10;

std::string program_in(const std::string& prefix, std::string_view path, bool windows) {
  return fmt::format("{}/{}{}", prefix, path, windows ? ".exe" : "");
}

void add_section(std::vector<std::string>& words, const Contact& node, std::string_view program,
                 const std::string& folder = "") {
  const std::string& prefix = node.facts.prefix;
  words.insert(words.end(), {"-n", "1", "-host", node.host, "-wdir", folder.empty() ? prefix : folder,
                             program_in(prefix, program, node.facts.windows)});
}

struct ProbeOutcome {
  std::string output;
  bool has_all_output = false;
  std::optional<int> status;
  Condition changed;
};

void read_to_the_end(Pipe& pipe, const std::shared_ptr<ProbeOutcome>& outcome) {
  pipe.read(kMostProbeOutput, [&pipe, outcome](std::string_view bytes) {
    outcome->output += bytes.substr(0, kMostProbeOutput - outcome->output.size());
    if (!bytes.empty()) return read_to_the_end(pipe, outcome);
    outcome->has_all_output = true;
    outcome->changed.notify();
  });
}

std::optional<Inspection> inspection_in(const std::string& output) {
  for (const std::string& line : split(output, '\n')) {
    if (!line.starts_with(kInspectionMark)) continue;
    try {
      return wire::decode<Inspection>(boost::algorithm::unhex(line.substr(kInspectionMark.size())));
    } catch (const std::exception&) {
      break;
    }
  }
  return std::nullopt;
}

// In mpiexec's words, less those that name the node.
std::string failure_in(const ProbeResult& outcome, const Contact& node) {
  if (outcome.status == kTimedOut)
    return fmt::format(
        "a trial job did not end within {} s.\n  Is a network folder or the directory server stuck there?",
        kInspectionSeconds);
  std::vector<std::string> lines;
  for (const std::string& whole : split(outcome.output, '\n')) {
    std::string_view line = whole;
    for (const std::string& start :
         {std::string("mpiexec: "), "node " + node.host, " (" + node.place + ')', std::string(":")}) {
      if (line.starts_with(start)) line.remove_prefix(start.size());
    }
    lines.push_back(printable(trim(line)));
  }
  if (lines.empty()) return fmt::format("a trial job ended with status {}, and said nothing.", outcome.status);
  if (lines.front().starts_with("rejects the account")) {
    if (lines.front().ends_with("no such account."))
      lines.emplace_back("Make it there, with the same number as here, or map it with smpd.accounts.");
    if (lines.front().find("smpd.") != std::string::npos)
      lines.emplace_back("That node's administrator can change this in its mpich.yaml.");
    lines.front().insert(0, "smpd ");
  }
  return join(lines, "\n  ");
}

}  // namespace

std::vector<std::string> Probes::mpiexec_words(int seconds) const {
  std::vector<std::string> words{program_in(installation_prefix(), "bin/mpiexec", kOnWindows), "-probe", "-timeout",
                                 std::to_string(seconds)};
  // Not an allocation's launcher. The check has given mpiexec's warnings already.
  words.insert(words.end(), {"-launcher", "smpd", "-rmk", "user", "-noprompt", "-quiet"});
  for (const Override& setting : invocation_.overrides)
    words.insert(words.end(), {"--mca", setting.key, setting.value});
  return words;
}

Task<> Probes::capture(std::vector<std::string> words, ProbeResult& result) {
  const auto outcome = std::make_shared<ProbeOutcome>();
  PipeEnds ends = pipe_from_child();
  supervisor_.spawn({.program = words.front(),
                     .arguments = words,
                     .standard = {empty_input().get(), ends.theirs.get(), ends.theirs.get()}},
                    [outcome](const tessera_exit& exit) {
                      outcome->status = exit.status;
                      outcome->changed.notify();
                    });
  ends.theirs = {};
  Pipe pipe(loop_, std::move(ends.ours));
  read_to_the_end(pipe, outcome);
  co_await outcome->changed.wait([&outcome] { return outcome->status && outcome->has_all_output; });
  result = {*outcome->status, std::move(outcome->output)};
}

ProbeResult Probes::run(const std::vector<const Contact*>& nodes, std::string_view program,
                        const std::vector<std::string>& arguments, int seconds, const std::string& folder,
                        const std::vector<Override>& settings) {
  std::vector<std::string> words = mpiexec_words(seconds);
  for (const Override& setting : settings) words.insert(words.end(), {"--mca", setting.key, setting.value});
  for (const Contact* node : nodes) {
    add_section(words, *node, program, folder);
    words.insert(words.end(), arguments.begin(), arguments.end());
    words.emplace_back(":");
  }
  words.pop_back();
  ProbeResult result;
  run_to_end(loop_, capture(std::move(words), result));
  return result;
}

Task<> Probes::inspect_node(NodeProbe& probe, const std::vector<std::string>& arguments) {
  std::vector<std::string> words = mpiexec_words(kInspectionSeconds);
  add_section(words, *probe.node, "libexec/tessera-inspect");
  words.insert(words.end(), arguments.begin(), arguments.end());
  const std::int64_t before = std::time(nullptr);
  ProbeResult result;
  co_await capture(std::move(words), result);

  if (result.status == 0) probe.inspection = inspection_in(result.output);
  if (!probe.inspection) {
    probe.failure = failure_in(result, *probe.node);
    co_return;
  }
  const std::int64_t theirs = std::max<std::int64_t>(probe.inspection->time, 0);
  probe.clock_error = theirs < before ? theirs - before : std::max<std::int64_t>(theirs - std::time(nullptr), 0);
}

Task<> Probes::inspect_in_turn(std::vector<NodeProbe>& probes, std::size_t& next,
                               const std::vector<std::string>& arguments) {
  while (next < probes.size()) {
    NodeProbe& probe = probes[next++];
    try {
      co_await inspect_node(probe, arguments);
    } catch (const std::runtime_error& error) {
      probe.failure = fmt::format("this machine cannot start mpiexec to try it: {}.", error.what());
    }
  }
}

std::vector<NodeProbe> Probes::inspect(const std::vector<Contact>& nodes, const std::vector<std::string>& arguments) {
  std::vector<NodeProbe> probes;
  probes.reserve(nodes.size());
  for (const Contact& node : nodes) probes.push_back({&node});
  std::size_t next = 0;
  std::vector<Task<>> turns;
  while (turns.size() < std::min(nodes.size(), kMostProbesAtOnce))
    turns.push_back(inspect_in_turn(probes, next, arguments));
  run_to_end(loop_, together(std::move(turns)));
  return probes;
}

bool Probes::ranks_reach_each_other(const std::vector<Contact>& nodes) {
  std::vector<std::string> words = mpiexec_words(kReachSeconds);
  for (const Contact& node : nodes) {
    if (&node != nodes.data()) words.emplace_back(":");
    add_section(words, node, "libexec/tessera-reach");
  }
  int status = 0;
  supervisor_.spawn(
      {.program = words.front(), .arguments = words, .standard = {empty_input().get(), Handle::kNone, Handle::kNone}},
      [&](const tessera_exit& exit) {
        status = exit.status;
        loop_.stop();
      });
  loop_.run();
  return status == 0;
}

}  // namespace tessera::mpictl
