#include "manager/smpd/jobs/node_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <system_error>
#include <utility>

#include "manager/cluster/client.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/smpd/journal.hpp"
#include "manager/smpd/state_folder.hpp"
#include "support/printable.hpp"

namespace tessera::manager {
namespace {

using namespace service;

constexpr std::size_t kMaxDrainReason = 200;
// Even the longest summaries then fit in one answer.
constexpr std::size_t kJobsInAnswer = Channel::kMaxAnswer / Channel::kMaxRequest;
// A probe takes no slot and leaves no record, so it may not be a way round the queue.
constexpr int kProbeSeconds = 150;

std::filesystem::path folder_if_any(int port) {
  try {
    return state_folder(port);
  } catch (const std::system_error& error) {
    journal(log::Level::warning, fmt::format("jobs go on, but the history is not stored: {}", error.what()));
    return {};
  }
}

Task<> send_jobs(Channel& channel, std::vector<JobSummary> jobs) {
  for (JobList list{.has_more = true}; list.has_more;) {
    const auto rest = jobs.end() - static_cast<std::ptrdiff_t>(std::min(jobs.size(), kJobsInAnswer));
    list.jobs.assign(std::make_move_iterator(rest), std::make_move_iterator(jobs.end()));
    jobs.erase(rest, jobs.end());
    list.has_more = !jobs.empty();
    co_await channel.send(framed(list));
  }
}

}  // namespace

NodeJobs::NodeJobs(EventLoop& loop, ProcessSupervisor& supervisor, NodeSettings& settings, int port, int logon_seconds)
    : settings_(settings),
      folder_(folder_if_any(port)),
      history_(folder_),
      drain_(folder_),
      hosted_(loop, supervisor, settings, ledger_, history_, logon_seconds),
      registered_(loop, ledger_, history_, [this] { return terms(); }) {}

Task<> NodeJobs::answer(Channel& channel, const Requester& requester, Frame request) {
  std::shared_ptr<SlotLedger::Hold> hold;
  while (request.type == kClaim) {
    const auto claim = as<Claim>(request);
    if (!hold) hold = ledger_.open(requester.caller, claim.job);
    const bool heeds_drain = !(requester.local && claim.stays_here);
    Load load = ledger_.claim(*hold, claim, heeds_drain && drain_.reason());
    if (heeds_drain) load = with_drain(std::move(load));
    co_await channel.send(framed(load));
    channel.clear_deadline();
    request = co_await channel.receive();
  }
  if (request.type == kStart) co_return co_await start(channel, requester, as<Start>(request), std::move(hold));
  if (request.type == kJobReport && requester.local)
    co_return co_await registered_.serve(channel, requester.caller, requester.resume, as<JobReport>(request));
  if (request.type == kDrain) {
    drain(requester, as<Drain>(request));
    co_return co_await channel.send(framed(kDone));
  }
  std::vector<JobSummary> jobs = co_await find_jobs(requester.caller, std::move(request));
  co_await send_jobs(channel, std::move(jobs));
}

// A job that got its slots before the node was drained still runs.
Task<> NodeJobs::start(Channel& channel, const Requester& requester, Start request,
                       std::shared_ptr<SlotLedger::Hold> hold) {
  if (!closed_because_.empty()) throw PeerError(closed_because_);
  if (drain_.reason() && !(hold && hold->ranks > 0)) throw PeerError(with_drain({}).explain_drain());
  Caps its_caps = caps();
  if (request.is_probe) {
    if (request.ranks > 1) throw PeerError("takes no more than one rank of a probe.");
    its_caps = {.seconds = kProbeSeconds};
  }
  return hosted_.host(channel, requester, std::move(request), its_caps, std::move(hold));
}

Task<std::vector<JobSummary>> NodeJobs::find_jobs(const Caller& caller, Frame request) {
  if (request.type == kListHistory) co_return history_.list(caller, as<ListHistory>(request).most);
  if (request.type == kListJobs) {
    std::vector<JobSummary> jobs = registered_.list(caller);
    std::ranges::move(hosted_.list(caller), std::back_inserter(jobs));
    co_return jobs;
  }
  const auto kill = as<Kill>(request);
  if (kill.by_force) co_return hosted_.kill(caller, kill.id);
  co_return co_await registered_.kill(caller, kill.id);
}

// A personal manager's owner is its admin.
void NodeJobs::drain(const Requester& requester, const Drain& request) {
  const Caller& caller = requester.caller;
  if (!caller.administrator && (own_user().administrator || caller.user != own_user().name))
    throw PeerError("lets only an administrator drain or resume it.");
  const std::string reason = printable(request.reason.substr(0, kMaxDrainReason));
  journal(log::Level::info, fmt::format("{} on {} {} this node{}{}", caller.user, caller.host,
                                        request.resumes ? "resumes" : "drains", reason.empty() ? "" : ": ", reason));
  drain_.set(request.resumes ? std::nullopt : std::optional(reason));
}

void NodeJobs::end_all(const std::string& reason) {
  closed_because_ = reason;
  hosted_.end_all(reason);
}

Load NodeJobs::with_drain(Load load) const {
  load.is_drained = drain_.reason().has_value();
  load.drain_reason = drain_.reason().value_or("");
  return load;
}

Caps NodeJobs::caps() const {
  const Settings settings(settings_.assignments());
  const auto cap = [&settings](std::string_view name) {
    constexpr std::int64_t kMost = std::numeric_limits<std::int32_t>::max();
    return static_cast<std::int32_t>(std::clamp<std::int64_t>(settings.number(name), 0, kMost));
  };
  return {cap("smpd.max_ranks"), cap("smpd.max_time"), settings.text("smpd.when_full") == "wait"};
}

Turn NodeJobs::terms() const {
  const std::string list = wire::encode(NodeList{settings_.nodes()});
  return {.caps = caps(), .list_digest = static_cast<std::int64_t>(std::hash<std::string>()(list))};
}

void NodeJobs::describe(Welcome& welcome) {
  welcome.load = with_drain(ledger_.load());
  welcome.caps = caps();
  for (const NodeEntry& entry : settings_.nodes()) {
    if (welcome.slots == 0 && is_own_name(entry.host)) welcome.slots = entry.slots;
  }
}

}  // namespace tessera::manager
