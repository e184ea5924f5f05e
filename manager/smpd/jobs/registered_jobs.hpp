#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "manager/cluster/channel.hpp"
#include "manager/smpd/jobs/job_record.hpp"

namespace tessera::manager {

// The jobs whose mpiexec runs on this machine, wherever their ranks are.
class RegisteredJobs {
 public:
  RegisteredJobs(SlotLedger& ledger, History& history) : ledger_(ledger), history_(history) {}

  // Until mpiexec lets go.
  Task<> serve(Channel& channel, service::Caller caller, service::JobReport first);

  // Of a caller's own jobs, unless that is an administrator.
  std::vector<JobSummary> list(const service::Caller& caller) const;
  // Gives those whose mpiexec has taken the request up.
  Task<std::vector<JobSummary>> kill(service::Caller caller, std::string id);

 private:
  struct Job;

  Task<> hear(Channel& channel, Job& job);
  static Task<> tell(Channel& channel, Job& job);
  service::Turn turn_of(Job& job, const service::TurnRequest& request);
  std::vector<std::shared_ptr<Job>> living() const;

  SlotLedger& ledger_;
  History& history_;
  std::list<std::weak_ptr<Job>> jobs_;
};

}  // namespace tessera::manager
