#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <tuple>

#include "core/log/log.hpp"
#include "manager/cluster/job_endpoint.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "support/json.hpp"
#include "support/printable.hpp"
#include "tools/mpictl/job_client.hpp"
#include "tools/mpictl/survey.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;
using namespace manager::service;

using Jobs = std::vector<JobSummary>;

void add_new(Jobs& jobs, const Jobs& found) {
  for (const JobSummary& job : found) {
    const auto is_it = [&job](const JobSummary& known) { return known.id == job.id && known.origin == job.origin; };
    if (std::ranges::none_of(jobs, is_it)) jobs.push_back(job);
  }
}

// An mpiexec says what it likes, so its job's identity comes from the system.
Task<> ask_mpiexec(Survey& survey, std::string endpoint, Frame request, Jobs& jobs) {
  const std::string id = endpoint.substr(kJobEndpointPrefix.size());
  std::optional<LocalConnection> connection = connect_to_job(id);
  if (!connection) co_return;
  Channel channel(survey.loop, stream_over(survey.loop, std::move(connection->stream)));
  const int seconds = seconds_in(survey.settings, "smpd.skip_timeout");
  try {
    const Frame answer = co_await ask_job(channel, std::move(request), seconds);
    JobSummary job = as<JobList>(answer).jobs.at(0);
    job.id = id;
    job.user = user_name(connection->peer.id);
    job.origin = host_name();
    jobs.push_back(std::move(job));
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

Task<> ask_manager(Client& client, Contact& node, Frame request, Jobs& jobs) {
  co_await client.reach(node);
  const Frame answer = co_await client.ask(node, std::move(request), kJobList, "when asked about its jobs");
  if (!node.error.empty()) co_return log::warning("skipping a node: {}", node.error);
  add_new(jobs, as<JobList>(answer).jobs);
}

void ask_managers(Survey& survey, const Frame& request, Jobs& jobs) {
  std::vector<Contact> nodes = survey.reach_listed(true);
  if (std::ranges::none_of(nodes, &Contact::this_machine) && survey.client.has_service())
    nodes.emplace_back(host_name());
  std::vector<Task<>> calls;
  calls.reserve(nodes.size());
  for (Contact& node : nodes) calls.push_back(ask_manager(survey.client, node, request, jobs));
  run_to_end(survey.loop, together(std::move(calls)));
}

void print_json(const Jobs& jobs) {
  json::array items;
  for (const JobSummary& job : jobs) {
    items.push_back(json::object{{"id", json_text(job.id)},
                                 {"user", json_text(job.user)},
                                 {"origin", json_text(job.origin)},
                                 {"ranks", job.size},
                                 {"started", job.started},
                                 {"program", json_text(job.program)}});
  }
  fmt::print("{}\n", json::serialize(items));
}

void print_table(const Jobs& jobs) {
  constexpr std::int64_t kMinute = 60;
  constexpr std::int64_t kHour = 3600;
  constexpr const char* kRow = "{:8}  {:12}  {:12}  {:>5}  {:>9}  {}\n";
  fmt::print(kRow, "JOB", "USER", "FROM", "RANKS", "TIME", "PROGRAM");
  const std::int64_t now = std::time(nullptr);
  for (const JobSummary& job : jobs) {
    const std::int64_t age = now - std::clamp<std::int64_t>(job.started, 0, now);
    fmt::print(kRow, printable(job.id), printable(job.user), printable(job.origin), job.size,
               fmt::format("{}:{:02}:{:02}", age / kHour, age % kHour / kMinute, age % kMinute),
               printable(job.program));
  }
}

}  // namespace

int jobs(const Invocation& invocation) {
  Survey survey(invocation);
  const Frame request = framed(kListJobs);
  Jobs found = ask_mpiexecs(survey, local_endpoints(kJobEndpointPrefix), request);
  ask_managers(survey, request, found);
  std::ranges::sort(found, {}, [](const JobSummary& job) { return std::tie(job.started, job.id); });
  invocation.has("json") ? print_json(found) : print_table(found);
  return 0;
}

// Its mpiexec ends a job gently. Where that is on another machine, or does not answer, the nodes end their parts.
int kill(const Invocation& invocation) {
  Survey survey(invocation);
  const Frame request = framed(Kill{invocation.operands[0]});
  Jobs ended = ask_mpiexecs(survey, {std::string(kJobEndpointPrefix) + invocation.operands[0]}, request);
  if (ended.empty()) ask_managers(survey, request, ended);
  if (ended.empty()) {
    throw std::runtime_error(
        fmt::format("no job {} of yours answers. \"mpictl jobs\" lists them.", invocation.operands[0]));
  }
  return 0;
}

}  // namespace tessera::mpictl
