#include "mpi/diagnostics/wait_reporter.hpp"

#include <algorithm>
#include <set>

#include "mpi/diagnostics/thread_facts.hpp"
#include "mpi/diagnostics/wait_description.hpp"
#include "mpi/engine/job/pmi_client.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/engine/progress/background_thread.hpp"
#include "mpi/engine/progress/lock.hpp"

namespace tessera::mpi {
namespace {

std::vector<waits::Traffic> traffic_by_job() {
  std::set<std::uint64_t> connected;
  for (const Ref<PeerRecord>& peer : engine().peers.all()) {
    if (peer->references > 0) connected.insert(job_id_of(peer->name));
  }
  std::vector<waits::Traffic> all;
  for (const auto& [id, frames] : engine().peers.frame_counts()) {
    all.push_back({.job = static_cast<std::int64_t>(id),
                   .sent = frames.sent,
                   .received = frames.received,
                   .is_connected = connected.contains(id)});
  }
  return all;
}

}  // namespace

void WaitReporter::began(const Wait& wait) {
  waits::Thread call = describe_own_call();
  // A program that uses sessions leaves the job from an exit handler.
  if (call.call.empty() && wait.subject.is_fence) call.call = "exit";
  waiters_.push_back({&wait, std::this_thread::get_id(), std::move(call)});
  report();
}

void WaitReporter::ended(const Wait& wait) noexcept {
  std::erase_if(waiters_, [&](const Waiter& waiter) { return waiter.wait == &wait; });
  try {
    if (manager() != nullptr) report();
  } catch (const std::exception&) {  // The manager has gone, and the next question to it will say so.
  }
}

void WaitReporter::goes_on(WaitSet& wait_set) {
  if (const std::int64_t now = progress().now_ns(); now >= next_look_ns_) {
    next_look_ns_ = now + kLongWaitMicroseconds * 1000;
    if (present_state() != reported_) report();
  }
  wait_set.shorten(kLongWaitMicroseconds);
  if (!manager()->read_notifications()) return;
  const std::intptr_t handle = manager()->wait_handle();
  if (std::ranges::count(wait_set.handles, handle) == 0) wait_set.handles.push_back(handle);
  if (auto notice = manager()->take_notice()) question_ = std::move(notice);
  if (question_) confirm();
}

void WaitReporter::report_last_traffic() {
  if (traffic_by_job().size() > 1) report(true);
}

void WaitReporter::report(bool with_traffic) {
  waits::Report report{.serial = ++serial_, .job = static_cast<std::int64_t>(job().id)};
  reported_ = present_state();
  report.reason_for_progress = reported_.reason_for_progress;
  for (const Waiter& waiter : waiters_) describe_wait(*waiter.wait, waiter.call, report);
  // Ranks whose threads do the same must read the same, whichever came first.
  std::ranges::sort(report.threads, {}, &waits::Thread::callers);
  if (!waiters_.empty()) describe_held_messages(report);
  if (!waiters_.empty() || with_traffic) report.traffic = traffic_by_job();
  manager()->tell(report.lines());
}

WaitReporter::State WaitReporter::present_state() const {
  State state;
  for (const Ref<PeerRecord>& peer : engine().peers.all()) {
    state.frames += peer->link.frames_sent() + peer->frames_received;
    if (peer->link.has_unsent_frames()) state.reason_for_progress = "it has more to send";
    if (peer->link.has_transfers()) state.reason_for_progress = "it has a get or a put under way";
  }
  const auto looks_outside = [](const Waiter& waiter) {
    const OutsideCause& cause = waiter.wait->cause;
    return cause.recheck_us >= 0 || (cause.handle != -1 && !waiter.wait->subject.is_fence);
  };
  if (std::ranges::any_of(waiters_, looks_outside))
    state.reason_for_progress = "it waits for something outside the job";
  if (!do_all_callers_wait()) state.reason_for_progress = "it has another thread that may call MPI";
  return state;
}

bool WaitReporter::do_all_callers_wait() const {
  if (!EngineLock::is_on()) return true;
  std::set<std::thread::id> threads;
  for (const Waiter& waiter : waiters_) {
    if (!waiter.call.call.empty()) threads.insert(waiter.thread);
  }
  if (!may_threads_call_at_once) return !threads.empty();
  return count_threads() == static_cast<int>(threads.size()) + (BackgroundThread::is_running() ? 1 : 0);
}

// The conditions are asked again, since a store to shared memory may have met one without a frame.
void WaitReporter::confirm() {
  if (question_->number("serial") != serial_) return question_.reset();
  const auto is_over = [](const Waiter& waiter) { return waiter.wait->condition.holds(); };
  if (progress().has_ready_work() || std::ranges::any_of(waiters_, is_over) || present_state() != reported_) return;
  manager()->tell(pmi::Message(waits::kConfirmed).add("round", question_->number("round").value_or(0)).line());
  question_.reset();
}

}  // namespace tessera::mpi
