#include "manager/smpd/jobs/registered_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <optional>
#include <tuple>
#include <utility>

namespace tessera::manager {
namespace {

using namespace service;

constexpr double kKillAnswerSeconds = 2;
constexpr double kResumeSeconds = 2;
constexpr int kMostWaitingJobs = 1000;
constexpr int kMostWaitingJobsOfUser = 500;
// A job at the front of the queue keeps a connection to each of its nodes. The others keep none, since together they
// could take more than this manager serves.
constexpr int kMostQueueConnections = 256;
constexpr int kLeastJobsAtFront = 4;

}  // namespace

struct RegisteredJobs::Job {
  Job(EventLoop& loop, JobRecord its_record, std::function<void()> its_resume)
      : record(std::move(its_record)), resume(std::move(its_resume)), time_limit(loop) {}

  void resume_from(double seconds) {
    time_limit.start(seconds, [this] {
      resume();
      resume_from(kResumeSeconds);
    });
  }

  JobRecord record;
  std::function<void()> resume;  // valid until the job is gone
  Timer time_limit;
  TurnRequest place;  // its ticket is 0 unless it waits
  std::chrono::steady_clock::time_point renewed;
  std::optional<Turn> unsent_turn;
  std::optional<Kill> unsent_kill;
  int reports = 0;
  bool is_gone = false;
  Condition changed;
};

Task<> RegisteredJobs::serve(Channel& channel, Caller caller, std::function<void()> resume, JobReport first) {
  channel.clear_deadline();
  const auto job =
      std::make_shared<Job>(loop_, JobRecord(ledger_, history_, caller, first.job, true), std::move(resume));
  jobs_.remove_if([](const std::weak_ptr<Job>& entry) { return entry.expired(); });
  jobs_.push_back(job);
  take_report(*job, first);
  co_await together(hear(channel, *job), tell(channel, *job));
}

Task<> RegisteredJobs::hear(Channel& channel, Job& job) {
  try {
    for (;; job.changed.notify()) {
      const Frame frame = co_await channel.receive();
      if (frame.type == kTurnRequest) {
        job.unsent_turn = turn_of(job, as<TurnRequest>(frame));
        continue;
      }
      take_report(job, as<JobReport>(frame));
    }
  } catch (const std::exception&) {
    channel.close();
  }
  job.record.close("its mpiexec was killed.");
  job.time_limit.cancel();
  job.is_gone = true;
  job.changed.notify();
}

// mpiexec ends a job whose time is up, and needs no more for that than to be running.
void RegisteredJobs::take_report(Job& job, const JobReport& report) const {
  job.record.update(report);
  ++job.reports;
  const JobSummary& summary = job.record.summary();
  if (summary.state < JobState::running) return;
  job.place = {};
  const int allowed = job.time_limit.running() ? 0 : terms_().caps.seconds;
  const std::int64_t now = std::time(nullptr);
  const std::int64_t used = now - std::clamp<std::int64_t>(summary.started, 0, now);
  if (allowed > 0) job.resume_from(static_cast<double>(std::max<std::int64_t>(allowed - used, 0)) + kResumeSeconds);
}

Task<> RegisteredJobs::tell(Channel& channel, Job& job) {
  for (;;) {
    co_await job.changed.wait([&job] { return job.is_gone || job.unsent_kill || job.unsent_turn; });
    if (job.is_gone) co_return;
    Frame frame = job.unsent_kill ? framed(*std::exchange(job.unsent_kill, std::nullopt))
                                  : framed(*std::exchange(job.unsent_turn, std::nullopt));
    try {
      co_await channel.send(std::move(frame));
    } catch (const PeerError&) {
      co_return;  // mpiexec's last report may still be unread
    }
  }
}

// A job that could not use its turn holds back only its own user's later ones.
Turn RegisteredJobs::turn_of(Job& job, const TurnRequest& request) {
  const auto now = std::chrono::steady_clock::now();
  const JobSummary& own = job.record.summary();
  Turn turn = terms_();
  int waiting = 0;
  int waiting_of_user = 0;
  std::int64_t connections = 0;
  for (const std::shared_ptr<Job>& other : living()) {
    if (other.get() == &job || other->place.ticket == 0) continue;
    const JobSummary& theirs = other->record.summary();
    const bool is_users = theirs.owner == own.owner;
    ++waiting;
    waiting_of_user += is_users ? 1 : 0;
    const bool is_older = std::tie(other->place.ticket, theirs.id) < std::tie(request.ticket, own.id);
    if (!is_older || now > other->renewed + SlotLedger::kLease || !(other->place.is_ready || is_users)) continue;
    ++turn.ahead;
    connections += std::max(other->place.nodes, 1);
  }
  turn.is_at_front = turn.ahead < kLeastJobsAtFront || connections < kMostQueueConnections;
  if (job.place.ticket == 0 && waiting >= kMostWaitingJobs) {
    turn.refusal = fmt::format("{} jobs from this machine wait already, which is the most.", waiting);
  } else if (job.place.ticket == 0 && waiting_of_user >= kMostWaitingJobsOfUser) {
    turn.refusal = fmt::format("{} of your jobs wait on this machine already, which is the most.", waiting_of_user);
  } else {
    job.place = request;
    job.renewed = now;
  }
  return turn;
}

std::vector<std::shared_ptr<RegisteredJobs::Job>> RegisteredJobs::living() const {
  std::vector<std::shared_ptr<Job>> found;
  for (const std::weak_ptr<Job>& entry : jobs_) {
    std::shared_ptr<Job> job = entry.lock();
    if (job && !job->is_gone && job->record.summary().state != JobState::ended) found.push_back(std::move(job));
  }
  return found;
}

std::vector<JobSummary> RegisteredJobs::list(const Caller& caller) const {
  std::vector<JobSummary> found;
  for (const std::shared_ptr<Job>& job : living()) {
    if (is_visible_to(caller, job->record.summary())) found.push_back(job->record.summary());
  }
  return found;
}

Task<std::vector<JobSummary>> RegisteredJobs::kill(Caller caller, std::string id) {
  std::vector<JobSummary> killed;
  const std::vector<std::shared_ptr<Job>> jobs = living();
  for (const std::shared_ptr<Job>& job : jobs) {
    if (job->is_gone || job->record.summary().id != id || !is_visible_to(caller, job->record.summary())) continue;
    job->resume();
    job->unsent_kill = Kill{.id = id, .asker = fmt::format("{} on {}", caller.user, caller.host)};
    job->changed.notify();
    const int reports = job->reports;
    const auto has_answered = [&job, reports] { return job->is_gone || job->reports != reports; };
    const bool is_heard = co_await job->changed.wait_for(kKillAnswerSeconds, has_answered);
    if (is_heard) killed.push_back(job->record.summary());
  }
  co_return killed;
}

}  // namespace tessera::manager
