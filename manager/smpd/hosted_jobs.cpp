#include "manager/smpd/hosted_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "manager/io/pipes.hpp"
#include "manager/os/system.hpp"
#include "manager/smpd/journal.hpp"
#include "manager/smpd/logon.hpp"
#include "support/printable.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

using namespace service;

constexpr double kGraceSeconds = 2;
constexpr int kLastWordsSeconds = 1;
constexpr std::size_t kMaxLastWords = 1024;
constexpr std::size_t kMaxListedText = 1024;
constexpr int kMaxCountedRanks = 1 << 16;

std::string listed(const std::string& text) { return printable(text.substr(0, kMaxListedText)); }

}  // namespace

struct HostedJobs::Job {
  Job(EventLoop& loop, ProcessSupervisor& its_supervisor, Handle from, Handle to, Handle from_errors)
      : supervisor(its_supervisor),
        pipes(loop, stream_over(loop, std::move(from), std::move(to))),
        errors(loop, stream_over(loop, std::move(from_errors))),
        grace(loop) {}

  bool belongs_to(const Caller& caller) const {
    const bool same_names = caller.windows == kOnWindows;
    return caller.administrator || caller.user == asked_by || (same_names && caller.user == summary.user);
  }

  // An agent ends its ranks when its stdin closes. One that is stopped or stuck is ended from outside.
  void end(std::string reason) {
    if (!ended_because.empty()) return;
    ended_because = std::move(reason);
    pipes.close(ended_because);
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
  tessera_child process = 0;  // until it is reaped
  JobSummary summary;         // it has a user once that is logged on
  std::string asked_by;
  int ranks = 0;
  std::string ended_because;
};

Task<> HostedJobs::host(Channel& channel, const Requester& requester, Start start) {
  Throttle::Turn turn;
  if (start.has_password) turn = co_await passwords_.take_turn(requester.caller.user, channel);
  channel.clear_deadline();
  const std::shared_ptr<Job> job = spawn_logon(requester, start);
  const std::string name =
      fmt::format("job {} of {} on {}", job->summary.id, requester.caller.user, requester.caller.host);
  try {
    co_await log_on(*job, requester, std::move(start));
    turn.pass();
    co_await channel.send(framed(kDone));
  } catch (const std::exception& fault) {
    journal(log::Level::warning, fmt::format("{}: this node {}", name, fault_of(fault)));
    job->end(fault_of(fault));
    throw;
  }
  journal(log::Level::info, fmt::format("{} starts {} ranks here as {}", name, job->ranks, job->summary.user));
  co_await together(pass_input(channel, *job), pass_output(*job, channel));
  journal(log::Level::info, fmt::format("{} has ended", name));
}

std::shared_ptr<HostedJobs::Job> HostedJobs::spawn_logon(const Requester& requester, const Start& start) {
  PipeEnds input = pipe_to_child();
  PipeEnds output = pipe_from_child();
  PipeEnds errors = pipe_from_child();
  auto job =
      std::make_shared<Job>(loop_, supervisor_, std::move(output.ours), std::move(input.ours), std::move(errors.ours));
  job->summary = {listed(start.job.id),          listed(start.job.program), start.job.size, "",
                  listed(requester.caller.host), std::time(nullptr)};
  job->asked_by = requester.caller.user;

  const ChildRequest request{.program = logon_program(),
                             .arguments = {logon_program()},
                             .standard = {input.theirs.get(), output.theirs.get(), errors.theirs.get()},
                             .shared = requester.token.get(),
                             .flags = TESSERA_SPAWN_DETACHED | TESSERA_SPAWN_ISOLATED};
  try {
    job->process = supervisor_.spawn(request, [this, job](const tessera_exit& exit) {
      job->process = 0;
      job->grace.cancel();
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
  const int ranks = std::clamp(start.ranks, 0, kMaxCountedRanks);
  settings_.refresh();
  const Logon logon{requester.caller,      requester.local,         std::move(start),
                    requester.token.get(), settings_.assignments(), settings_.stand_in()};
  job.pipes.set_deadline(logon_seconds_, "while logging the user on");
  bool vanished = false;
  try {
    co_await job.pipes.send(framed(logon));
    const Frame answer = co_await job.pipes.receive();
    job.summary.user = as<LoggedOn>(answer).account;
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
  job.ranks = ranks;
}

// Reads on after the agent has gone: closing now would cut off the last of our output.
Task<> HostedJobs::pass_input(Channel& channel, Job& job) {
  try {
    for (bool agent_reads = true;;) {
      const Frame piece = co_await channel.receive();
      const std::string& bytes = body_of(piece, kData);
      try {
        if (agent_reads) co_await job.pipes.stream().write(bytes);
      } catch (const PeerError&) {
        agent_reads = false;
      }
    }
  } catch (const std::exception& fault) {
    journal(log::Level::debug, fmt::format("job {}: {} {}", job.summary.id, job.summary.origin, fault_of(fault)));
  }
  job.end("was let go.");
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
    if (!job->summary.user.empty() && job->ended_because.empty() && job->belongs_to(caller))
      found.push_back(job->summary);
  }
  return found;
}

std::vector<JobSummary> HostedJobs::kill(const Caller& caller, const std::string& id) {
  std::vector<JobSummary> killed;
  for (const auto& job : jobs_) {
    if (job->summary.id != id || !job->belongs_to(caller)) continue;
    const std::string reason =
        fmt::format("ended the job, as {} on {} asked with mpictl kill.", caller.user, caller.host);
    journal(log::Level::info, fmt::format("job {}: this node {}", id, reason));
    job->end(reason);
    killed.push_back(job->summary);
  }
  return killed;
}

void HostedJobs::end_all(const std::string& reason) {
  for (const auto& job : jobs_) job->end(reason);
}

int HostedJobs::busy_slots() const {
  int busy = 0;
  for (const auto& job : jobs_) busy += job->ended_because.empty() ? job->ranks : 0;
  return busy;
}

}  // namespace tessera::manager
