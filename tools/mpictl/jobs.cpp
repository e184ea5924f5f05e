#include "tools/mpictl/jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "core/log/log.hpp"
#include "manager/cluster/job_endpoint.hpp"
#include "manager/cluster/job_json.hpp"
#include "manager/cluster/skipped_nodes.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "support/json.hpp"
#include "support/printable.hpp"
#include "support/text.hpp"
#include "tools/mpictl/job_client.hpp"
#include "tools/mpictl/job_table.hpp"
#include "tools/mpictl/survey.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;
using namespace manager::service;

using Jobs = std::vector<JobSummary>;

constexpr std::int64_t kUsualHistory = 1000;
constexpr std::int64_t kLongestHistory = 1000000;

// Each node that a job has touched tells of it.
void merge(Jobs& jobs) {
  const auto identity = [](const JobSummary& job) { return std::tie(job.id, job.origin, job.owner); };
  std::ranges::stable_sort(jobs, [&](const JobSummary& one, const JobSummary& other) {
    return is_same_job(one, other) ? !supersedes(other, one) : identity(one) < identity(other);
  });
  jobs.erase(std::unique(jobs.begin(), jobs.end(), is_same_job), jobs.end());
}

// An mpiexec says what it likes, so its job's identity comes from the system.
Task<> ask_mpiexec(Survey& survey, std::string endpoint, Frame request, Jobs& jobs) {
  const std::string id = endpoint.substr(kJobEndpointPrefix.size());
  std::optional<LocalConnection> connection = connect_to_job(id);
  if (!connection) co_return;
  if (request.type == kKill) resume_peer(connection->peer.process, connection->peer.id);
  Channel channel(survey.loop, stream_over(survey.loop, std::move(connection->stream)));
  const int seconds = seconds_in(survey.settings, "smpd.skip_timeout");
  try {
    const Frame answer = co_await ask_job(channel, std::move(request), seconds);
    JobSummary job = as<JobList>(answer).jobs.at(0);
    job.id = id;
    job.user = job.owner = user_name(connection->peer.id);
    job.origin = host_name();
    job.is_from_origin = true;
    jobs.push_back(abridged(std::move(job)));
  } catch (const std::exception& fault) {
    if (channel.timed_out()) log::warning("the mpiexec of job {} {}", printable(id), fault.what());
  }
}

Jobs ask_mpiexecs(Survey& survey, const std::vector<std::string>& endpoints, const Frame& request) {
  Jobs jobs;
  std::vector<Task<>> calls;
  calls.reserve(endpoints.size());
  for (const std::string& endpoint : endpoints) calls.push_back(ask_mpiexec(survey, endpoint, request, jobs));
  run_to_end(survey.loop, together(std::move(calls)));
  return jobs;
}

Task<> ask_manager(Client& client, Contact& node, Frame request, int seconds, Jobs& jobs) {
  Frame answer = co_await client.ask(node, std::move(request), kJobList, "when asked about its jobs");
  try {
    while (node.error.empty()) {
      JobList list = as<JobList>(answer);
      for (JobSummary& job : list.jobs) jobs.push_back(abridged(std::move(job)));
      if (!list.has_more) break;
      node.channel->set_deadline(seconds, "when asked about its jobs");
      answer = co_await node.channel->receive();
    }
  } catch (const std::exception& fault) {
    node.fail(fault);
  }
}

// Gives the nodes that could not be asked.
std::vector<NodeFault> ask_managers(Survey& survey, const Frame& request, Jobs& jobs) {
  std::vector<Contact> nodes = survey.reach_lab();
  const int seconds = seconds_in(survey.settings, "smpd.connect_timeout");
  std::vector<Task<>> calls;
  calls.reserve(nodes.size());
  for (Contact& node : nodes) calls.push_back(ask_manager(survey.client, node, request, seconds, jobs));
  run_to_end(survey.loop, together(std::move(calls)));
  std::vector<NodeFault> missed;
  for (const Contact& node : nodes) {
    if (!node.error.empty()) missed.push_back({node.host, node.error, node.fault});
  }
  return missed;
}

void print_json(const Jobs& jobs) {
  json::array items;
  for (const JobSummary& job : jobs) items.push_back(json_of(job));
  fmt::print("{}\n", json::serialize(items));
}

}  // namespace

std::optional<JobSummary> find_job(const Invocation& invocation, const std::string& id) {
  Survey survey(invocation);
  Jobs found = ask_mpiexecs(survey, {std::string(kJobEndpointPrefix) + id}, framed(kListJobs));
  for (const Frame& request : {framed(kListJobs), framed(ListHistory{kUsualHistory})}) {
    if (found.empty()) ask_managers(survey, request, found);
    std::erase_if(found, [&id](const JobSummary& job) { return job.id != id; });
  }
  return found.empty() ? std::nullopt : std::optional(found.front());
}

int jobs(const Invocation& invocation) {
  Survey survey(invocation);
  const Frame request = framed(kListJobs);
  Jobs found = ask_mpiexecs(survey, local_endpoints(kJobEndpointPrefix), request);
  warn_of_skipped(ask_managers(survey, request, found));
  merge(found);
  std::ranges::sort(
      found, {}, [](const JobSummary& job) { return std::tuple(job.state != JobState::running, job.started, job.id); });
  invocation.has("json") ? print_json(found) : print_jobs(found);
  return 0;
}

int history(const Invocation& invocation) {
  const std::int64_t most =
      invocation.has("last") ? parse_integer(invocation.flags.at("last")).value_or(0) : kUsualHistory;
  if (most < 1 || most > kLongestHistory)
    throw ConfigError(fmt::format("--last needs a number from 1 to {}.", kLongestHistory));
  Survey survey(invocation);
  Jobs found;
  warn_of_skipped(ask_managers(survey, framed(ListHistory{static_cast<std::uint32_t>(most)}), found));
  if (survey.listed.empty() && !survey.client.has_service())
    log::warning("smpd keeps the history, and {}.", survey.client.why_no_service());
  merge(found);
  std::ranges::sort(found, {}, [](const JobSummary& job) {
    return std::tuple(std::max(job.ended, job.started), job.started, job.id);
  });
  found.erase(found.begin(), found.end() - std::min<std::int64_t>(most, std::ssize(found)));
  invocation.has("json") ? print_json(found) : print_history(found);
  return 0;
}

// Its mpiexec ends a job gently. Where that cannot be reached, or does not answer, the nodes end their parts.
int kill(const Invocation& invocation) {
  Survey survey(invocation);
  const std::string& id = invocation.operands[0];
  Jobs ended = ask_mpiexecs(survey, {std::string(kJobEndpointPrefix) + id}, framed(Kill{id}));
  std::vector<NodeFault> missed;
  for (const bool by_force : {false, true}) {
    if (ended.empty()) missed = ask_managers(survey, framed(Kill{id, by_force}), ended);
  }
  if (!ended.empty()) return 0;
  warn_of_skipped(missed);
  throw std::runtime_error(
      fmt::format("no job {} that you may end is running or waiting. \"mpictl jobs\" lists them.", id));
}

}  // namespace tessera::mpictl
