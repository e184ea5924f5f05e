#pragma once

#include <memory>
#include <string>

#include "manager/cluster/messages.hpp"
#include "manager/smpd/jobs/history.hpp"
#include "manager/smpd/jobs/slot_ledger.hpp"

namespace tessera::manager {

// What this node knows of a job through one connection. It keeps the slots and the history in step with the reports of
// the job's mpiexec.
class JobRecord {
 public:
  JobRecord(SlotLedger& ledger, History& history, const service::Caller& caller, const JobSummary& job,
            bool is_from_origin, std::shared_ptr<SlotLedger::Hold> claimed = nullptr);

  const JobSummary& summary() const { return summary_; }
  void set_account(std::string account) { summary_.user = std::move(account); }
  // Of the job's user on this node, without the job's own.
  int other_ranks_of_user() const;

  void hold_ranks(int ranks) { SlotLedger::raise(*hold_, ranks); }
  void update(const service::JobReport& report);
  // `outcome` is for a job whose mpiexec has reported none.
  void close(const std::string& outcome);

 private:
  SlotLedger& ledger_;
  History& history_;
  std::shared_ptr<SlotLedger::Hold> hold_;  // until it is closed
  JobSummary summary_;
  bool has_run_ = false;
};

}  // namespace tessera::manager
