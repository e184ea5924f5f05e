#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "manager/cluster/job_endpoint.hpp"
#include "manager/cluster/registration.hpp"
#include "manager/mpiexec/diagnostics/exit_reason.hpp"
#include "manager/mpiexec/launch/nodes.hpp"

namespace tessera::manager {

// How the job stands, as others get to know it: mpictl on this machine, and the managers here and on its nodes.
class JobStatus {
 public:
  struct Events {
    Registration::Killed killed;  // the asker is empty for mpictl on this machine
    JobEndpoint::Explain explain;
    std::function<void(bool is_waiting)> queued;
  };

  JobStatus(const JobContext& context, const Nodes& nodes, Events events);

  Task<> open(const std::vector<Section>& sections);
  const JobSummary& summary() const { return job_; }
  Registration& registration() { return registration_; }
  // The shortest that any of the job's managers allows. 0 is for ever.
  int max_seconds() const;

  // `what` follows "waiting for".
  void wait_for(const std::string& what);
  void set_size(int ranks);
  // A world has started.
  void count_ranks();
  // It may be called again, with a later reason.
  void end(const std::optional<ExitReason>& reason);
  // Nothing of the job runs any more. The nodes would also find that out, but perhaps only after the next job has
  // asked.
  void release_slots();

 private:
  void publish();
  Task<std::string> explain();

  JobContext context_;
  const Nodes& nodes_;
  Events events_;
  JobSummary job_;
  bool has_slots_ = true;
  Registration registration_;
  std::optional<JobEndpoint> endpoint_;
  Timer quiet_;  // runs for a while after each word about the wait
  std::string said_;
};

}  // namespace tessera::manager
