// A job ends in steps. Stopping: its ranks are signalled, and at last killed. Finishing: none is left, and the agents
// clean up and send the rest of the output. Closing: the links are shut, and the console is written out.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "manager/mpiexec/controller.hpp"
#include "manager/mpiexec/verdict.hpp"

namespace tessera::manager {
namespace {

// When one rank fails, another may be about to print the reason.
constexpr double kLastWordsSeconds = 0.1;
constexpr double kGraceAfterFailureSeconds = 0.4;
constexpr double kImpatientStallSeconds = 3;
constexpr double kStallSeconds = 15;
// Enough for a message to leave this process.
constexpr double kMomentSeconds = 0.1;
constexpr int kBrokenPipeStatus = 141;

const char* name_of(tessera_signal signal) {
  if (signal == TESSERA_SIGNAL_INTERRUPT) return "an interrupt";
  if (signal == TESSERA_SIGNAL_HANG_UP) return "a hang-up";
  return signal == TESSERA_SIGNAL_QUIT ? "a request to quit" : "a request to terminate";
}

}  // namespace

void Controller::signalled(tessera_signal signal) {
  if (signal <= TESSERA_SIGNAL_QUIT) {
    if (was_asked_to_stop_) return kill_ranks();
    return stop_at_request({Signals::exit_status(signal), fmt::format("the job was ended by {}.", name_of(signal))},
                           signal);
  }
  nodes_.send_to_all(Signal{.signal = signal});
  if (signal == TESSERA_SIGNAL_SUSPEND) {
    nodes_.pause_heartbeats();
    suspension_.start(kMomentSeconds, Signals::suspend_self);
  } else if (signal == TESSERA_SIGNAL_RESUME) {
    suspension_.cancel();
    nodes_.send_heartbeats();
  }
}

// Like any program in a pipeline, mpiexec goes quietly when its reader has had enough.
void Controller::console_broke(const std::string& place, std::error_code error) {
  if (error == std::errc::broken_pipe) return fail({kBrokenPipeStatus, ""});
  fail({1, fmt::format("cannot write to {}: {}.", place, error.message())});
}

void Controller::deadlock_found(const std::string& text, bool ends_job) {
  if (stage_ != Stage::running) return;
  // A rank that has finalized may have left a failure on record, which would hide this one.
  if (!ends_job || failure_) console_.say(text);
  if (ends_job) fail({1, text});
}

void Controller::node_lost(Node& node, const std::string& why) {
  const bool had_work = stage_ < Stage::finishing || unfinished_.erase(&node) != 0;
  if (!had_work) return;
  for (World& world : worlds_) {
    for (std::int32_t rank = 0; world.has_started && rank < std::ssize(world.ranks); ++rank) {
      World::Rank& placed = world.ranks[static_cast<std::size_t>(rank)];
      if (placed.node != &node) continue;
      console_.dismiss(world.first_process + rank);
      if (placed.status) continue;
      placed.status = 1;
      --running_ranks_;
    }
  }
  fail({1, why});
  check_end();
}

void Controller::record(const Failure& failure) {
  if (!failure_) failure_ = failure;
}

void Controller::fail(const Failure& failure) {
  record(failure);
  stop(TESSERA_SIGNAL_TERMINATE, kLastWordsSeconds, kGraceAfterFailureSeconds);
}

void Controller::stop_at_request(const Failure& failure, tessera_signal signal) {
  record(failure);
  was_asked_to_stop_ = true;
  if (stage_ != Stage::running) return kill_ranks();
  stop(signal, 0, static_cast<double>(context_.settings.number("mpiexec.grace")));
}

void Controller::stop(tessera_signal signal, double delay_seconds, double grace_seconds) {
  if (stage_ != Stage::running) return;
  stage_ = Stage::stopping;
  launch_.cancel();
  ending_.start(delay_seconds, [this, signal, grace_seconds] {
    nodes_.send_to_all(Signal{.signal = signal});
    ending_.start(grace_seconds, [this] { kill_ranks(); });
  });
  check_end();
}

void Controller::kill_ranks() {
  ending_.cancel();
  nodes_.send_to_all(Signal{.signal = TESSERA_SIGNAL_KILL});
  watch_for_stall();
}

// A rank may be stuck in the kernel, and the console's reader may never read. Only the user's own request to stop
// outweighs output that is waiting for a reader.
void Controller::watch_for_stall() {
  stall_.start(was_asked_to_stop_ ? kImpatientStallSeconds : kStallSeconds, [this, written = console_.bytes_written()] {
    if (console_.bytes_written() != written || (console_.is_writing() && !was_asked_to_stop_)) return watch_for_stall();
    if (!console_.is_writing()) console_.say("warning: some ranks have not been seen to end, though they were killed.");
    report();
    stall_.start(kMomentSeconds, [this] { context_.loop.stop(); });
  });
}

void Controller::check_end() {
  const bool is_launching = stage_ == Stage::running && (launch_.is_busy() || !requests_.empty());
  if (stage_ < Stage::finishing && running_ranks_ == 0 && !is_launching) {
    stage_ = Stage::finishing;
    timeout_.cancel();
    for (const Node& node : nodes_.all()) {
      if (node.link) unfinished_.insert(&node);
    }
    nodes_.send_to_all(Finish{failure_.has_value()});
  }
  if (stage_ == Stage::finishing && unfinished_.empty()) close();
}

void Controller::on(Node& node, const Finished& finished) {
  if (unfinished_.erase(&node) == 0) return;
  if (!finished.remark.empty()) console_.say(fmt::format("node {}: {}", node.name, finished.remark));
  check_end();
}

void Controller::close() {
  stage_ = Stage::closing;
  console_.when_written([this] {
    report();
    console_.when_written([this] { nodes_.close([this] { context_.loop.stop(); }); });
  });
}

void Controller::report() {
  if (std::exchange(has_reported_, true)) return;
  if (const std::optional<Failure> own = observatory_.conclude(job_.program, failure_)) record(*own);
  if (context_.options.report_exit_codes) console_.say(list_exit_codes(worlds_));
  if (!failure_ || failure_->text.empty()) return;
  // An indented line belongs to the one before it.
  const std::string text = failure_->text + clues_.advice();
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = text.find('\n', start);
    while (end != std::string::npos && text.compare(end, 2, "\n ") == 0) end = text.find('\n', end + 1);
    end = std::min(end, text.size());
    console_.say(std::string_view(text).substr(start, end - start));
  }
}

}  // namespace tessera::manager
