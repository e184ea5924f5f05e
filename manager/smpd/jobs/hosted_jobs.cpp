#include "manager/smpd/jobs/hosted_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "manager/io/pipes.hpp"
#include "manager/os/system.hpp"
#include "manager/smpd/journal.hpp"
#include "manager/smpd/logon.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

using namespace service;

constexpr const char* kLetGo = "was let go.";
constexpr double kGraceSeconds = 2;
constexpr int kLastWordsSeconds = 1;
constexpr std::size_t kMaxLastWords = 1024;
// mpiexec ends a job gently when its time is up. This is for one that does not.
constexpr double kOvertimeSeconds = 10;

}  // namespace

struct HostedJobs::Job {
  Job(EventLoop& loop, ProcessSupervisor& its_supervisor, Handle from, Handle to, Handle from_errors,
      JobRecord its_record)
      : supervisor(its_supervisor),
        pipes(loop, stream_over(loop, std::move(from), std::move(to))),
        errors(loop, stream_over(loop, std::move(from_errors))),
        grace(loop),
        time_limit(loop),
        record(std::move(its_record)) {}

  // An agent ends its ranks when its stdin closes. One that is stopped or stuck is ended from outside.
  void end(std::string reason) {
    if (!ended_because.empty()) return;
    ended_because = std::move(reason);
    pipes.close(ended_because);
    time_limit.cancel();
    if (process == 0) return;
    grace.start(kGraceSeconds, [this] {
      supervisor.signal(process, TESSERA_SIGNAL_TERMINATE);
      grace.start(kGraceSeconds, [this] { supervisor.signal(process, TESSERA_SIGNAL_KILL); });
    });
  }

  // For when the agent's stdout has ended.
  Task<std::string> farewell() {
    if (!ended_because.empty()) co_return ended_because;
    std::string words(kMaxLastWords, '\0');
    std::size_t size = 0;
    errors.set_deadline(kLastWordsSeconds, "");
    try {
      size = co_await errors.stream().read_some(words);
    } catch (const PeerError&) {
      co_return "has lost the job's agent.";
    }
    words.resize(size);
    co_return fmt::format("has lost the job's agent.\n  {}", trim(words));
  }

  ProcessSupervisor& supervisor;
  Channel pipes;
  Channel errors;
  Timer grace;
  Timer time_limit;
  tessera_child process = 0;  // until it is reaped, and so long its slots stay taken
  JobRecord record;
  bool is_logged_on = false;
  std::string ended_because;
};

Task<> HostedJobs::host(Channel& channel, const Requester& requester, Start start, Caps caps,
                        std::shared_ptr<SlotLedger::Hold> hold) {
  Throttle::Turn turn;
  if (start.has_password) turn = co_await passwords_.take_turn(requester.caller.user, channel);
  channel.clear_deadline();
  JobRecord record(ledger_, history_, requester.caller, start.job, false, std::move(hold));
  const int ranks = start.is_probe ? 0 : start.ranks;
  if (caps.ranks > 0 && (start.job.size > caps.ranks || ranks > caps.ranks - record.other_ranks_of_user())) {
    turn.pass();
    throw PeerError(fmt::format("lets a user run at most {} ranks (smpd.max_ranks).", caps.ranks));
  }
  record.hold_ranks(ranks);
  const std::shared_ptr<Job> job = spawn_logon(requester, std::move(record));
  const JobSummary& summary = job->record.summary();
  const std::string name = fmt::format("job {} of {} on {}", summary.id, summary.owner, summary.origin);
  try {
    co_await log_on(*job, requester, std::move(start));
    turn.pass();
    co_await channel.send(framed(kDone));
  } catch (const std::exception& fault) {
    journal(log::Level::warning, fmt::format("{}: this node {}", name, fault_of(fault)));
    job->end(fault_of(fault));
    throw;
  }
  journal(log::Level::info, fmt::format("{} starts {} ranks here as {}", name, ranks, summary.user));
  if (caps.seconds > 0) {
    job->time_limit.start(caps.seconds + kOvertimeSeconds, [overdue = job.get(), caps] {
      overdue->end(fmt::format("ended the job, which may run for {} s (smpd.max_time).", caps.seconds));
    });
  }
  co_await together(pass_input(channel, *job), pass_output(*job, channel));
  journal(log::Level::info, fmt::format("{} has ended", name));
}

std::shared_ptr<HostedJobs::Job> HostedJobs::spawn_logon(const Requester& requester, JobRecord record) {
  PipeEnds input = pipe_to_child();
  PipeEnds output = pipe_from_child();
  PipeEnds errors = pipe_from_child();
  auto job = std::make_shared<Job>(loop_, supervisor_, std::move(output.ours), std::move(input.ours),
                                   std::move(errors.ours), std::move(record));

  const ChildRequest request{.program = logon_program(),
                             .arguments = {logon_program()},
                             .standard = {input.theirs.get(), output.theirs.get(), errors.theirs.get()},
                             .shared = requester.token.get(),
                             .flags = TESSERA_SPAWN_DETACHED | TESSERA_SPAWN_ISOLATED};
  try {
    job->process = supervisor_.spawn(request, [this, job](const tessera_exit& exit) {
      job->process = 0;
      job->grace.cancel();
      const bool is_ours = !job->ended_because.empty() && job->ended_because != kLetGo;
      job->record.close(is_ours ? fmt::format("node {} {}", host_name(), job->ended_because)
                                : fmt::format("node {} lost the job's mpiexec or its agent.", host_name()));
      jobs_.remove(job);
      if (exit.status != 0) supervisor_.sweep();
    });
  } catch (const SpawnError& error) {
    throw PeerError(fmt::format("cannot start {}: {}.", request.program, error.what()));
  }
  jobs_.push_back(job);
  return job;
}

Task<> HostedJobs::log_on(Job& job, const Requester& requester, Start start) const {
  settings_.refresh();
  const Logon logon{requester.caller,      requester.local,         std::move(start),
                    requester.token.get(), settings_.assignments(), settings_.stand_in()};
  job.pipes.set_deadline(logon_seconds_, "while logging the user on");
  bool vanished = false;
  try {
    co_await job.pipes.send(framed(logon));
    const Frame answer = co_await job.pipes.receive();
    job.record.set_account(as<LoggedOn>(answer).account);
  } catch (const Refusal&) {
    throw;
  } catch (const PeerError&) {
    job.pipes.require_open();
    vanished = true;
  }
  if (vanished) {
    const std::string reason = co_await job.farewell();
    throw PeerError(reason);
  }
  job.pipes.clear_deadline();
  job.is_logged_on = true;
}

// Reads on after the agent has gone: closing now would cut off the last of our output.
Task<> HostedJobs::pass_input(Channel& channel, Job& job) {
  try {
    for (bool agent_reads = true;;) {
      const Frame piece = co_await channel.receive();
      if (piece.type == kJobReport) {
        job.record.update(as<JobReport>(piece));
        continue;
      }
      const std::string& bytes = body_of(piece, kData);
      try {
        if (agent_reads) co_await job.pipes.stream().write(bytes);
      } catch (const PeerError&) {
        agent_reads = false;
      }
    }
  } catch (const std::exception& fault) {
    journal(log::Level::debug,
            fmt::format("job {}: {} {}", job.record.summary().id, job.record.summary().origin, fault_of(fault)));
  }
  job.end(kLetGo);
  channel.close();
}

Task<> HostedJobs::pass_output(Job& job, Channel& channel) {
  std::string buffer(kMaxData, '\0');
  try {
    for (;;) {
      const std::size_t size = co_await job.pipes.stream().read_some(buffer);
      Frame piece = framed(kData);
      piece.body.assign(buffer, 0, size);
      co_await channel.send(std::move(piece));
    }
  } catch (const PeerError&) {
    // Whichever end it was, the rest is the same.
  }
  const std::string reason = co_await job.farewell();
  job.end(reason);
  co_await channel.refuse(reason);
}

std::vector<JobSummary> HostedJobs::list(const Caller& caller) const {
  std::vector<JobSummary> found;
  for (const auto& job : jobs_) {
    const JobSummary& summary = job->record.summary();
    if (job->is_logged_on && job->ended_because.empty() && summary.state != JobState::ended &&
        is_visible_to(caller, summary))
      found.push_back(summary);
  }
  return found;
}

std::vector<JobSummary> HostedJobs::kill(const Caller& caller, const std::string& id) {
  std::vector<JobSummary> killed;
  for (const auto& job : jobs_) {
    if (job->record.summary().id != id || !is_visible_to(caller, job->record.summary())) continue;
    const std::string reason =
        fmt::format("ended the job, as {} on {} asked with mpictl kill.", caller.user, caller.host);
    journal(log::Level::info, fmt::format("job {}: this node {}", id, reason));
    job->end(reason);
    killed.push_back(job->record.summary());
  }
  return killed;
}

void HostedJobs::end_all(const std::string& reason) {
  for (const auto& job : jobs_) job->end(reason);
}

}  // namespace tessera::manager
