#include "mpi/objects/waits/reporter.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <thread>

#include "mpi/engine/job_facts.hpp"
#include "mpi/engine/lock.hpp"
#include "mpi/engine/peer.hpp"
#include "mpi/engine/peer_directory.hpp"
#include "mpi/engine/pmi_client.hpp"
#include "mpi/objects/waits/description.hpp"
#include "mpi/objects/waits/thread_facts.hpp"

namespace tessera::mpi {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds kTimeBetweenLooks{kLongWaitMicroseconds};

std::vector<waits::Traffic> traffic_by_job() {
  std::map<std::uint64_t, waits::Traffic> jobs;
  for (const Peer* peer : known_peers()) {
    waits::Traffic& traffic = jobs[job_id_of(peer->name())];
    traffic.job = static_cast<std::int64_t>(job_id_of(peer->name()));
    traffic.sent += peer->frames_sent;
    traffic.received += peer->frames_received;
    traffic.is_connected = traffic.is_connected || peer->ties > 0;
  }
  std::vector<waits::Traffic> all;
  all.reserve(jobs.size());
  for (const auto& entry : jobs) all.push_back(entry.second);
  return all;
}

class Reporter final : public LongWaitObserver {
 public:
  void began(const Wait& wait) override {
    waits::Thread call = describe_own_call();
    // A program that uses sessions leaves the job from an exit handler.
    if (call.call.empty() && wait.subject.is_fence) call.call = "exit";
    waiters_.push_back({&wait, std::this_thread::get_id(), std::move(call)});
    report();
  }

  void ended(const Wait& wait) noexcept override {
    std::erase_if(waiters_, [&](const Waiter& waiter) { return waiter.wait == &wait; });
    try {
      report();
    } catch (const std::exception&) {  // The manager has gone, and the next question to it will say so.
    }
  }

  void goes_on(Transports::Alarm& alarm) override {
    if (Clock::now() >= next_look_) {
      next_look_ = Clock::now() + kTimeBetweenLooks;
      if (present_state() != reported_) report();
    }
    alarm.shorten(kTimeBetweenLooks.count());
    if (!manager()->read_news()) return;
    const std::intptr_t handle = manager()->wait_handle();
    if (std::ranges::count(alarm.handles, handle) == 0) alarm.handles.push_back(handle);
    if (auto notice = manager()->take_notice()) question_ = std::move(notice);
    if (question_) confirm();
  }

  // The jobs that live on must learn how much this one has sent them.
  void engine_stops() override {
    if (traffic_by_job().size() > 1) report(true);
  }

  bool may_threads_call_at_once = false;

 private:
  void report(bool with_traffic = false) {
    waits::Report report{.serial = ++serial_, .job = static_cast<std::int64_t>(job().id)};
    reported_ = present_state();
    report.hope = reported_.hope;
    for (const Waiter& waiter : waiters_) describe_wait(*waiter.wait, waiter.call, report);
    // Ranks whose threads do the same must read the same, whichever came first.
    std::ranges::sort(report.threads, {}, &waits::Thread::callers);
    if (!waiters_.empty()) describe_held_messages(report);
    if (!waiters_.empty() || with_traffic) report.traffic = traffic_by_job();
    manager()->tell(report.lines());
  }

  struct Waiter {
    const Wait* wait;
    std::thread::id thread;
    waits::Thread call;
  };

  // With the same waiters, an equal state means that nothing has happened.
  struct State {
    std::int64_t frames = 0;
    std::string hope;

    bool operator==(const State&) const = default;
  };

  State present_state() const {
    State state;
    for (const Peer* peer : known_peers()) {
      state.frames += peer->frames_sent + peer->frames_received;
      if (peer->has_unsent_frames()) state.hope = "it has more to send";
    }
    const auto looks_outside = [](const Waiter& waiter) {
      const OutsideCause& cause = waiter.wait->cause;
      return cause.recheck_us >= 0 || (cause.handle != -1 && !waiter.wait->subject.is_fence);
    };
    if (std::ranges::any_of(waiters_, looks_outside)) state.hope = "it waits for something outside the job";
    if (!do_all_callers_wait()) state.hope = "it has another thread that may call MPI";
    return state;
  }

  bool do_all_callers_wait() const {
    if (!EngineLock::is_on()) return true;
    std::set<std::thread::id> threads;
    for (const Waiter& waiter : waiters_) {
      if (!waiter.call.call.empty()) threads.insert(waiter.thread);
    }
    if (!may_threads_call_at_once) return !threads.empty();
    return count_threads() == static_cast<int>(threads.size()) + library_threads;
  }

  // The conditions are asked again, since a store to shared memory may have met one without a frame.
  void confirm() {
    if (question_->number("serial") != serial_) return question_.reset();
    const auto is_over = [](const Waiter& waiter) { return waiter.wait->condition.holds(); };
    if (!ready_queue.empty() || std::ranges::any_of(waiters_, is_over) || present_state() != reported_) return;
    manager()->tell(pmi::Message(waits::kConfirmed).add("round", question_->number("round").value_or(0)).line());
    question_.reset();
  }

  std::vector<Waiter> waiters_;
  std::int64_t serial_ = 0;
  State reported_;
  Clock::time_point next_look_;
  std::optional<pmi::Message> question_;
};

// Never destroyed: a thread may still be waiting when the program exits.
Reporter* reporter = nullptr;

}  // namespace

void report_long_waits(bool may_threads_call_at_once) {
  if (!is_managed_by_tessera()) return;
  if (reporter == nullptr) long_wait_observer = reporter = new Reporter;
  if (may_threads_call_at_once) reporter->may_threads_call_at_once = true;
}

}  // namespace tessera::mpi
