#include "manager/mpiexec/shutdown.hpp"

#include <fmt/format.h>

#include <utility>

namespace tessera::manager {
namespace {

// When one rank fails, another may be about to print the reason.
constexpr double kLastWordsSeconds = 0.1;
constexpr double kGraceAfterFailureSeconds = 0.4;
constexpr double kRequestedStopStallSeconds = 3;
constexpr double kStallSeconds = 15;
// Enough for a message to leave this process.
constexpr double kMomentSeconds = 0.1;
constexpr int kTimeoutStatus = 124;

const char* name_of(tessera_signal signal) {
  if (signal == TESSERA_SIGNAL_INTERRUPT) return "an interrupt";
  if (signal == TESSERA_SIGNAL_HANG_UP) return "a hang-up";
  return signal == TESSERA_SIGNAL_QUIT ? "a request to quit" : "a request to terminate";
}

}  // namespace

Shutdown::Shutdown(const JobContext& context, Nodes& nodes, Console& console, Events events)
    : context_(context),
      nodes_(nodes),
      console_(console),
      events_(std::move(events)),
      signals_(context.loop, [this](tessera_signal signal) { signalled(signal); }),
      timeout_(context.loop),
      time_cap_(context.loop),
      escalation_(context.loop),
      stall_(context.loop),
      suspension_(context.loop) {
  set_queued(false);
}

void Shutdown::set_queued(bool is_queued) {
  const double seconds = context_.options.timeout_seconds;
  if (is_queued || seconds <= 0) return timeout_.cancel();
  timeout_.start(seconds, [this, seconds] {
    stop_at_request({kTimeoutStatus, fmt::format("the job has timed out after {} s.", seconds)},
                    TESSERA_SIGNAL_TERMINATE);
  });
}

void Shutdown::cap_time(int seconds) {
  if (seconds <= 0) return;
  time_cap_.start(seconds, [this, seconds] {
    stop_at_request({kTimeoutStatus, fmt::format("the job has had the {} s that smpd.max_time allows.", seconds)},
                    TESSERA_SIGNAL_TERMINATE);
  });
}

void Shutdown::ranks_have_ended() {
  has_begun_ = true;
  timeout_.cancel();
  time_cap_.cancel();
}

void Shutdown::signalled(tessera_signal signal) {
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

void Shutdown::record(const ExitReason& reason) {
  if (!reason_) reason_ = reason;
}

void Shutdown::fail(const ExitReason& reason) {
  record(reason);
  stop(TESSERA_SIGNAL_TERMINATE, kLastWordsSeconds, kGraceAfterFailureSeconds);
}

void Shutdown::stop_at_request(const ExitReason& reason, tessera_signal signal) {
  record(reason);
  was_asked_to_stop_ = true;
  if (has_begun_) return kill_ranks();
  stop(signal, 0, static_cast<double>(context_.settings.number("mpiexec.grace")));
}

void Shutdown::stop(tessera_signal signal, double delay_seconds, double grace_seconds) {
  if (has_begun_) return;
  has_begun_ = true;
  escalation_.start(delay_seconds, [this, signal, grace_seconds] {
    nodes_.send_to_all(Signal{.signal = signal});
    escalation_.start(grace_seconds, [this] { kill_ranks(); });
  });
  events_.begun();
}

void Shutdown::kill_ranks() {
  escalation_.cancel();
  nodes_.send_to_all(Signal{.signal = TESSERA_SIGNAL_KILL});
  watch_for_stall();
}

// A rank may be stuck in the kernel, and the console's reader may never read. Only the user's own request to stop
// outweighs output that is waiting for a reader.
void Shutdown::watch_for_stall() {
  stall_.start(was_asked_to_stop_ ? kRequestedStopStallSeconds : kStallSeconds,
               [this, written = console_.bytes_written()] {
                 if (console_.bytes_written() != written || (console_.is_writing() && !was_asked_to_stop_))
                   return watch_for_stall();
                 if (!console_.is_writing())
                   console_.say("warning: some ranks have not been seen to end, though they were killed.");
                 events_.stalled();
                 stall_.start(kMomentSeconds, [this] { context_.loop.stop(); });
               });
}

}  // namespace tessera::manager
