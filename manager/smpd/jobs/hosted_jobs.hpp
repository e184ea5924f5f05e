#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "manager/cluster/channel.hpp"
#include "manager/cluster/messages.hpp"
#include "manager/cluster/throttle.hpp"
#include "manager/io/supervisor.hpp"
#include "manager/smpd/jobs/job_record.hpp"
#include "manager/smpd/node_settings.hpp"

namespace tessera::manager {

// Whoever makes a request, as the system or another manager has vouched.
struct Requester {
  service::Caller caller;
  bool local = false;
  Handle token;
  std::function<void()> resume;  // of a local one, if it is suspended
};

// The agents on this node. Each is the child of a logon process, which lives as long as anything of the job does.
class HostedJobs {
 public:
  HostedJobs(EventLoop& loop, ProcessSupervisor& supervisor, NodeSettings& settings, SlotLedger& ledger,
             History& history, int logon_seconds)
      : loop_(loop),
        supervisor_(supervisor),
        settings_(settings),
        ledger_(ledger),
        history_(history),
        logon_seconds_(logon_seconds) {}

  // Starts an agent and relays between it and the channel, until the channel's other end lets go.
  Task<> host(Channel& channel, const Requester& requester, service::Start start, service::Caps caps,
              std::shared_ptr<SlotLedger::Hold> hold);

  // Of a caller's own jobs, unless that is an administrator.
  std::vector<JobSummary> list(const service::Caller& caller) const;
  std::vector<JobSummary> kill(const service::Caller& caller, const std::string& id);

  void end_all(const std::string& reason);
  bool empty() const { return jobs_.empty(); }

 private:
  struct Job;

  std::shared_ptr<Job> spawn_logon(const Requester& requester, JobRecord record);
  Task<> log_on(Job& job, const Requester& requester, service::Start start) const;
  static Task<> pass_input(Channel& channel, Job& job);
  static Task<> pass_output(Job& job, Channel& channel);

  EventLoop& loop_;
  ProcessSupervisor& supervisor_;
  NodeSettings& settings_;
  SlotLedger& ledger_;
  History& history_;
  int logon_seconds_;
  Throttle passwords_;
  std::list<std::shared_ptr<Job>> jobs_;
};

}  // namespace tessera::manager
