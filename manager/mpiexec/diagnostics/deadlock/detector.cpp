#include "manager/mpiexec/diagnostics/deadlock/detector.hpp"

#include <fmt/format.h>

#include <utility>

#include "manager/mpiexec/diagnostics/deadlock/explanation.hpp"
#include "manager/mpiexec/diagnostics/deadlock/source_lines.hpp"

namespace tessera::manager::deadlock {
namespace {

constexpr const char* kDeadlockHeading =
    "deadlock: every rank is waiting in MPI, and nothing on its way could free one.";

std::set<waits::CodeAddress> callers_in(const std::vector<RankState>& ranks) {
  std::set<waits::CodeAddress> callers;
  for (const RankState& rank : ranks) {
    for (const waits::Thread& thread : rank.report.threads)
      callers.insert(thread.callers.begin(), thread.callers.end());
  }
  return callers;
}

std::string indented_account(const std::vector<RankState>& ranks, const SourcePlaces& places, bool is_deadlock) {
  const RankIndex rank_index(ranks);
  std::string text;
  for (const Lines& part : {describe_states(rank_index, places, !is_deadlock),
                            is_deadlock ? describe_cycle(rank_index) : Lines(), describe_near_misses(rank_index)}) {
    for (const std::string& line : part) text += "\n  " + line;
  }
  return text;
}

}  // namespace

Detector::Detector(const JobContext& context, Worlds& worlds, Found found)
    : context_(context),
      worlds_(worlds),
      found_(std::move(found)),
      action_(deadlock_action(context.settings)),
      wait_table_(worlds.all()) {}

bool Detector::hear(std::int32_t process, const pmi::Message& line) {
  if (line.command() == waits::kConfirmed) {
    if (line.number("round") == round_ && unconfirmed_.erase(process) != 0 && unconfirmed_.empty()) {
      is_proven_ = true;
      spawn(context_.loop, announce());
    }
    return true;
  }
  if (!waits::Report::has_line(line)) return false;
  if (wait_table_.read(process, line)) reconsider();
  return true;
}

// Any change voids the confirmations that have come, and those that are on their way.
void Detector::reconsider() {
  ++round_;
  unconfirmed_.clear();
  is_proven_ = false;
  if (action_ == DeadlockAction::off || !wait_table_.might_all_wait(worlds_.running_ranks())) return;
  const std::vector<RankState> ranks = wait_table_.states();
  if (!look_deadlocked(ranks)) return;
  for (const RankState& rank : ranks) {
    if (rank.has_ended) continue;
    unconfirmed_.insert(rank.process);
    worlds_.tell_rank(rank.process,
                      pmi::Message(waits::kConfirm).add("round", round_).add("serial", rank.report.serial));
  }
}

Task<> Detector::announce() {
  if (!is_proven_) co_return;  // a rank has reported since this was spawned
  const std::string text = co_await describe();
  if (action_ == DeadlockAction::warn) {
    found_("warning: " + text, false);
  } else {
    found_(text + "\n  To keep such a job alive, as for a debugger, add --mca deadlock warn.", true);
  }
}

Task<std::string> Detector::explain() {
  const std::string text = co_await describe();
  co_return text + '\n';
}

Task<std::string> Detector::describe() {
  const std::vector<RankState> ranks = wait_table_.states();
  const bool is_deadlock = is_proven_;
  const SourcePlaces places = co_await find_source_lines(context_.loop, context_.supervisor, callers_in(ranks));
  co_return (is_deadlock ? kDeadlockHeading : "no deadlock has been proved.") +
      indented_account(ranks, places, is_deadlock);
}

}  // namespace tessera::manager::deadlock
