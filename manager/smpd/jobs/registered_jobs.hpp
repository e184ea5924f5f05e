#pragma once

#include <functional>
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
  // Gives what the settings say just now.
  using Terms = std::function<service::Turn()>;

  RegisteredJobs(EventLoop& loop, SlotLedger& ledger, History& history, Terms terms)
      : loop_(loop), ledger_(ledger), history_(history), terms_(std::move(terms)) {}

  // Until mpiexec lets go. `resume` continues it, for a suspended one could not end its job.
  Task<> serve(Channel& channel, service::Caller caller, std::function<void()> resume, service::JobReport first);

  // Of a caller's own jobs, unless that is an administrator.
  std::vector<JobSummary> list(const service::Caller& caller) const;
  // Gives those whose mpiexec has taken the request up.
  Task<std::vector<JobSummary>> kill(service::Caller caller, std::string id);

 private:
  struct Job;

  Task<> hear(Channel& channel, Job& job);
  void take_report(Job& job, const service::JobReport& report) const;
  static Task<> tell(Channel& channel, Job& job);
  service::Turn turn_of(Job& job, const service::TurnRequest& request);
  std::vector<std::shared_ptr<Job>> living() const;

  EventLoop& loop_;
  SlotLedger& ledger_;
  History& history_;
  Terms terms_;
  std::list<std::weak_ptr<Job>> jobs_;
};

}  // namespace tessera::manager
