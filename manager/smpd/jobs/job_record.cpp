#include "manager/smpd/jobs/job_record.hpp"

#include <ctime>
#include <utility>

namespace tessera::manager {

JobRecord::JobRecord(SlotLedger& ledger, History& history, const service::Caller& caller, const JobSummary& job,
                     bool is_from_origin, std::shared_ptr<SlotLedger::Hold> claimed)
    : ledger_(ledger),
      history_(history),
      hold_(claimed ? std::move(claimed) : ledger.open(caller, job.id)),
      summary_(abridged({.id = job.id,
                         .program = job.program,
                         .size = job.size,
                         .user = caller.user,
                         .origin = caller.host,
                         .started = std::time(nullptr),
                         .owner = caller.user,
                         .is_from_origin = is_from_origin,
                         .command = job.command})) {}

int JobRecord::other_ranks_of_user() const { return ledger_.load(hold_.get()).ranks_of(hold_->user); }

void JobRecord::update(const service::JobReport& report) {
  if (!hold_) return;
  const JobSummary job = abridged(report.job);
  const bool starts = !job.nodes.empty() && job.state >= JobState::running && !std::exchange(has_run_, true);
  // The origin has mpiexec's clock, and may have been restarted since the job began.
  if (starts || summary_.is_from_origin) summary_.started = summary_.is_from_origin ? job.started : std::time(nullptr);
  summary_.size = job.size;
  summary_.state = job.state;
  summary_.waiting_for = job.waiting_for;
  summary_.nodes = job.nodes;
  if (job.state == JobState::ended) {
    summary_.has_status = true;
    summary_.status = job.status;
    summary_.outcome = job.outcome;
    if (report.ranks == 0) ledger_.release(*hold_);
  } else if (starts) {
    history_.begin(summary_);
  }
  hold_ranks(report.ranks);
}

void JobRecord::close(const std::string& outcome) {
  if (std::exchange(hold_, nullptr) == nullptr) return;
  if (!summary_.has_status) summary_.outcome = outcome;
  if (has_run_ || summary_.is_from_origin) history_.end(abridged(summary_));
}

}  // namespace tessera::manager
