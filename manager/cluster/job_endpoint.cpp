#include "manager/cluster/job_endpoint.hpp"

#include <system_error>

#include "core/log/log.hpp"
#include "manager/cluster/authenticator.hpp"
#include "manager/cluster/messages.hpp"
#include "manager/net/local_endpoint.hpp"

namespace tessera::manager {
namespace {

using namespace service;

constexpr int kRequestSeconds = 10;

struct ListedJob {
  JobSummary summary;
  std::function<void()> kill;  // both are null once the endpoint is gone
  JobEndpoint::Explain explain;
};

// Why; or ListJobs and Kill, as a manager answers them.
Task<> answer(EventLoop& loop, std::shared_ptr<ListedJob> job, Handle stream) {
  Frame request;
  try {
    Channel channel(loop, stream_over(loop, std::move(stream)));
    channel.set_deadline(kRequestSeconds, "when asked for its request");
    co_await greet(channel, TESSERA_AUTH_ANSWERER, std::string());
    request = co_await channel.receive();
    if (request.type == kWhy && job->explain) {
      Frame explanation = framed(kExplanation);
      explanation.body = co_await job->explain();
      co_await channel.send(std::move(explanation));
      co_return;
    }
    JobList list;
    list.jobs.push_back(job->summary);
    co_await channel.send(framed(list));
  } catch (const std::exception& fault) {
    log::debug("mpictl {}", fault_of(fault));
  }
  if (request.type == kKill && job->kill) std::exchange(job->kill, nullptr)();
}

}  // namespace

class JobEndpoint::State {
 public:
  std::shared_ptr<ListedJob> job;
  std::optional<LocalListener> listener;
};

JobEndpoint::JobEndpoint(EventLoop& loop, JobSummary job, std::function<void()> kill, Explain explain)
    : state_(new State) {
  const std::string name = std::string(kJobEndpointPrefix) + job.id;
  state_->job = std::make_shared<ListedJob>(ListedJob{std::move(job), std::move(kill), std::move(explain)});
  try {
    state_->listener.emplace(loop, name, [&loop, listed = state_->job](LocalConnection connection) {
      if (!connection.peer.same_as_ours && !connection.peer.administrator) return;
      spawn(loop, answer(loop, listed, std::move(connection.stream)));
    });
  } catch (const std::system_error& error) {
    log::debug("{}", error.what());
  }
}

void JobEndpoint::update(JobSummary job) { state_->job->summary = std::move(job); }

JobEndpoint::~JobEndpoint() {
  state_->job->kill = nullptr;
  state_->job->explain = nullptr;
}

}  // namespace tessera::manager
