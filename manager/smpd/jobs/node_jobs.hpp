#pragma once

#include <filesystem>
#include <memory>

#include "manager/smpd/jobs/drain.hpp"
#include "manager/smpd/jobs/hosted_jobs.hpp"
#include "manager/smpd/jobs/registered_jobs.hpp"

namespace tessera::manager {

// Answers all requests about this node's jobs and slots.
class NodeJobs {
 public:
  NodeJobs(EventLoop& loop, ProcessSupervisor& supervisor, NodeSettings& settings, int port, int logon_seconds);

  Task<> answer(Channel& channel, const Requester& requester, Frame request);
  // Fills in the load, the slots and the caps.
  void describe(service::Welcome& welcome);

  // From then on no job starts.
  void end_all(const std::string& reason);
  // Whether stopping this manager would end no job.
  bool empty() const { return hosted_.empty(); }

 private:
  service::Load with_drain(service::Load load) const;
  service::Caps caps() const;
  service::Turn terms() const;
  Task<> start(Channel& channel, const Requester& requester, service::Start request,
               std::shared_ptr<SlotLedger::Hold> hold);
  Task<std::vector<JobSummary>> find_jobs(const service::Caller& caller, Frame request);
  void drain(const Requester& requester, const service::Drain& request);

  NodeSettings& settings_;
  std::filesystem::path folder_;  // empty if it cannot be made
  SlotLedger ledger_;
  History history_;
  DrainMark drain_;
  HostedJobs hosted_;
  RegisteredJobs registered_;
  std::string closed_because_;
};

}  // namespace tessera::manager
