#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "manager/cluster/job_summary.hpp"
#include "manager/io/task.hpp"

namespace tessera::manager {

constexpr std::string_view kJobEndpointPrefix = "job-";

// Lets mpictl on this machine list, question and end a running mpiexec's job, with or without a service. It answers
// only the job's own user and administrators. Where the system refuses the endpoint, the job runs unlisted.
class JobEndpoint {
 public:
  // Gives what the ranks are waiting for.
  using Explain = std::function<Task<std::string>()>;

  JobEndpoint(EventLoop& loop, JobSummary job, std::function<void()> kill, Explain explain);
  ~JobEndpoint();

  void update(JobSummary job);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tessera::manager
