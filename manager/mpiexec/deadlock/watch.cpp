#include "manager/mpiexec/deadlock/watch.hpp"

#include <fmt/format.h>

#include <utility>

#include "manager/mpiexec/deadlock/explanation.hpp"

namespace tessera::manager::deadlock {
namespace {

constexpr const char* kVerdict = "deadlock: every rank is waiting in MPI, and nothing on its way could free one.";

std::set<waits::CodeAddress> callers_in(const std::vector<RankState>& ranks) {
  std::set<waits::CodeAddress> callers;
  for (const RankState& rank : ranks) {
    for (const waits::Thread& thread : rank.report.threads)
      callers.insert(thread.callers.begin(), thread.callers.end());
  }
  return callers;
}

std::string indented_account(const std::vector<RankState>& ranks, const SourcePlaces& places, bool is_deadlock) {
  const Roll roll(ranks);
  std::string text;
  for (const Lines& part : {describe_states(roll, places, !is_deadlock), is_deadlock ? describe_cycle(roll) : Lines(),
                            describe_near_misses(roll)}) {
    for (const std::string& line : part) text += "\n  " + line;
  }
  return text;
}

}  // namespace

Watch::Watch(const RouteContext& context, const std::deque<World>& worlds, Events events)
    : context_(context), events_(std::move(events)), action_(deadlock_action(context.settings)), census_(worlds) {}

bool Watch::hear(std::int32_t process, const pmi::Message& line, std::size_t running_ranks) {
  if (line.command() == waits::kConfirmed) {
    if (line.number("round") == round_ && unconfirmed_.erase(process) != 0 && unconfirmed_.empty()) announce();
    return true;
  }
  if (!waits::Report::has_line(line)) return false;
  if (census_.read(process, line)) reconsider(running_ranks);
  return true;
}

// Any change voids the confirmations that have come, and those that are on their way.
void Watch::reconsider(std::size_t running_ranks) {
  ++round_;
  unconfirmed_.clear();
  is_proven_ = false;
  if (action_ == DeadlockAction::off || !census_.might_all_wait(running_ranks)) return;
  const std::vector<RankState> ranks = census_.states();
  if (!look_deadlocked(ranks)) return;
  for (const RankState& rank : ranks) {
    if (rank.has_ended) continue;
    unconfirmed_.insert(rank.process);
    events_.tell_rank(rank.process,
                      pmi::Message(waits::kConfirm).add("round", round_).add("serial", rank.report.serial));
  }
}

void Watch::announce() {
  is_proven_ = true;
  describe([this](const std::string& text) {
    if (action_ == DeadlockAction::warn) return events_.found("warning: " + text, false);
    events_.found(text + "\n  To keep such a job alive, as for a debugger, add --mca deadlock warn.", true);
  });
}

void Watch::explain(std::function<void(const std::string&)> done) {
  describe([done = std::move(done)](const std::string& text) { done(text + '\n'); });
}

void Watch::describe(std::function<void(const std::string&)> done) {
  std::vector<RankState> ranks = census_.states();
  const std::set<waits::CodeAddress> callers = callers_in(ranks);
  const auto search = searches_.emplace(searches_.end());
  search->emplace(context_.loop, context_.keeper, callers,
                  [this, search, is_deadlock = is_proven_, ranks = std::move(ranks),
                   done = std::move(done)](const SourcePlaces& places) {
                    searches_.erase(search);
                    const char* const heading = is_deadlock ? kVerdict : "no deadlock has been proved.";
                    done(heading + indented_account(ranks, places, is_deadlock));
                  });
}

}  // namespace tessera::manager::deadlock
