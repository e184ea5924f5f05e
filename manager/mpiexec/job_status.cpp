#include "manager/mpiexec/job_status.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "core/log/log.hpp"
#include "manager/os/system.hpp"
#include "support/quoting.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr double kQuietSeconds = 10;
constexpr std::size_t kMostListedSections = 64;

// For people to read, and not for a shell.
std::string command_text(const std::vector<Section>& sections) {
  std::vector<std::string> words;
  const auto add = [&words](const std::string& word) {
    words.push_back(word.empty() || word.find_first_of(" \t\n\"'") != std::string::npos ? quote(word) : word);
  };
  for (std::size_t index = 0; index < std::min(sections.size(), kMostListedSections); ++index) {
    if (index > 0) words.emplace_back(":");
    add(sections[index].command.program);
    std::ranges::for_each(sections[index].command.arguments, add);
  }
  return join(words, " ");
}

}  // namespace

JobStatus::JobStatus(const JobContext& context, const Nodes& nodes, Events events)
    : context_(context),
      nodes_(nodes),
      events_(std::move(events)),
      job_{.id = context.options.job_id, .origin = host_name(), .started = std::time(nullptr)},
      registration_(context.loop, context.settings, events_.killed),
      quiet_(context.loop) {}

Task<> JobStatus::open(const std::vector<Section>& sections) {
  job_.program = sections.front().command.program;
  job_.command = command_text(sections);
  for (const Section& section : sections) job_.size = std::min(job_.size + std::max(section.count, 0), kMostRanks);
  endpoint_.emplace(
      context_.loop, job_, [this] { events_.killed(""); }, [this] { return explain(); });
  publish();
  if (!context_.options.is_probe) co_await registration_.open();
}

int JobStatus::max_seconds() const {
  int least = registration_.facts() ? registration_.facts()->caps.seconds : 0;
  for (const Node& node : nodes_.all()) {
    if (node.max_seconds > 0 && (least == 0 || node.max_seconds < least)) least = node.max_seconds;
  }
  return context_.options.is_probe ? 0 : least;
}

void JobStatus::wait_for(const std::string& what) {
  if (job_.state > JobState::waiting) return;
  if (std::exchange(job_.state, JobState::waiting) != JobState::waiting) events_.queued(true);
  if (std::exchange(job_.waiting_for, what) != what) publish();
  if (what == said_ || quiet_.running() || !log::enabled(log::Level::warning)) return;
  said_ = what;
  log::write(log::Level::error, fmt::format("job {} is waiting for {}.", job_.id, what));
  quiet_.start(kQuietSeconds, [] {});
}

void JobStatus::set_size(int ranks) {
  job_.size = ranks;
  if (job_.state != JobState::waiting) return;
  job_.state = JobState::starting;
  job_.waiting_for.clear();
  events_.queued(false);
  publish();
}

// A job keeps the most slots that it has had on a node, so that its next spawn finds them free.
void JobStatus::count_ranks() {
  bool has_changed = std::exchange(job_.state, JobState::running) != JobState::running;
  if (has_changed) job_.started = std::time(nullptr);
  job_.nodes.resize(nodes_.all().size());
  for (const Node& node : nodes_.all()) {
    NodeShare& share = job_.nodes[static_cast<std::size_t>(node.index)];
    has_changed = has_changed || node.running_ranks > share.ranks;
    share = {node.name, std::max(share.ranks, node.running_ranks)};
  }
  int ranks = 0;
  for (const NodeShare& share : job_.nodes) ranks += share.ranks;
  job_.size = ranks;
  if (has_changed) publish();
}

void JobStatus::end(const std::optional<ExitReason>& reason) {
  const int status = reason ? reason->status : 0;
  if (job_.state == JobState::ended && job_.status == status) return;
  job_.state = JobState::ended;
  job_.status = status;
  job_.outcome = reason ? reason->text.substr(0, reason->text.find('\n')) : "finished.";
  if (job_.outcome.empty()) job_.outcome = fmt::format("ended with status {}.", status);
  publish();
}

void JobStatus::release_slots() {
  has_slots_ = false;
  publish();
}

void JobStatus::publish() {
  service::JobReport report{job_};
  std::erase_if(report.job.nodes, [](const NodeShare& share) { return share.ranks == 0; });
  report.job = abridged(std::move(report.job));
  if (job_.state != JobState::ended) endpoint_->update(report.job);
  if (context_.options.is_probe) return;

  int own_ranks = 0;
  for (const Node& node : nodes_.all()) {
    const auto index = static_cast<std::size_t>(node.index);
    report.ranks = has_slots_ && index < job_.nodes.size() ? job_.nodes[index].ranks : 0;
    if (node.is_this_machine) own_ranks = report.ranks;
    if (node.link && !node.manager_id.empty()) node.link->send(service::framed(report));
  }
  report.ranks = own_ranks;
  registration_.report(std::move(report));
}

Task<std::string> JobStatus::explain() {
  if (job_.state >= JobState::running) co_return co_await events_.explain();
  co_return job_.state == JobState::waiting ? fmt::format("it is waiting for {}.\n", job_.waiting_for)
                                            : std::string("its nodes are getting ready.\n");
}

}  // namespace tessera::manager
