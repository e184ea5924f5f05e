#include "manager/mpiexec/detach/detachment.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <random>
#include <stdexcept>
#include <utility>

#include "core/log/log.hpp"
#include "manager/io/pipes.hpp"
#include "manager/logs/job_log.hpp"
#include "manager/logs/retention.hpp"
#include "manager/mpiexec/cli/account.hpp"
#include "manager/mpiexec/cli/command_line.hpp"
#include "manager/mpiexec/detach/background.hpp"
#include "manager/os/terminal.hpp"
#include "manager/protocol/wire.hpp"

namespace tessera::manager {
namespace {

// A pipe is left alone unless it is asked for: it may feed the loop that starts the jobs.
Handle input_for_detached_job(const ConsoleOptions& console) {
  if (!console.all_take_input && console.input_ranks.empty()) return empty_input();
  StandardInput input = examine_standard_input();
  if (input.own_copy && (input.is_file || console.input_was_asked_for)) return std::move(input.own_copy);
  if (input.has_bytes_waiting)
    log::warning("a detached job reads from a pipe only with -stdin 0. With -stdin none, this is not said.");
  return empty_input();
}

// The id is never shown, so the log goes to the terminal.
int report_failure_to_start(const std::string& id, int status) {
  const JobLog log = find_job_log(id).value_or(JobLog());
  write_standard(Stream::error, read_job_log(log, 0, log.size));
  if (!log.write_error.empty()) {
    log::error("the job did not start, and the reason could not be written to its log: {}.", log.write_error);
  } else if (log.state != JobLog::State::ended) {
    log::error("the mpiexec in the background ended with status {} before the job started.", status);
  }
  remove_job_log(id);
  return status != 0 ? status : 1;
}

}  // namespace

Detachment::Detachment(std::vector<std::string> typed) : words_(std::move(typed)) {}

Options Detachment::options() {
  if (std::optional<Inheritance> inheritance = inheritance_in(words_)) {
    caller_ = std::move(inheritance->caller);
    handover_ = wire::decode<Handover>(inheritance->handover);
  }
  Options options = parse_command_line(handover_ ? handover_->words : words_);
  options.job_id = handover_ ? handover_->job_id : fmt::format("{:08x}", std::random_device()());
  // It has a console, but nobody sees it.
  if (handover_) options.account.never_ask = true;
  return options;
}

ClusterOptions Detachment::credentials(const Options& options) const {
  if (!handover_) return gather_credentials(options);
  return {.phrase = options.phrase,
          .user = handover_->user,
          .password = handover_->has_password ? std::optional(handover_->password) : std::nullopt,
          .is_saved_account = handover_->is_saved_account,
          .always_use_manager = options.always_use_manager};
}

std::optional<int> Detachment::detach(const Options& options, const ClusterOptions& credentials) {
  if (!options.detaches) return std::nullopt;
  const std::string& id = options.job_id;
  if (!handover_) remove_old_job_logs();
  log_.emplace(id, options.sections.front().command.front());
  if (handover_) return std::nullopt;

  const Handover handover{words_,
                          id,
                          credentials.user,
                          credentials.password.has_value(),
                          credentials.password.value_or(""),
                          credentials.is_saved_account};
  Departure departure =
      start_second_process(input_for_detached_job(options.console), log_->output(), wire::encode(handover));
  if (departure.inheritance) {
    caller_ = std::move(departure.inheritance->caller);
    return std::nullopt;
  }
  log_.reset();
  if (departure.status) return report_failure_to_start(id, *departure.status);
  if (const std::error_code error = write_standard(Stream::output, id + '\n'))
    throw std::system_error(error, fmt::format("job {} runs, but its id cannot be written to stdout", id));
  return 0;
}

void Detachment::release_caller() {
  if (!caller_ || !log_) return;
  if (!release_first_process(std::move(caller_)))
    throw std::runtime_error("mpiexec -detach was interrupted before the job started.");
  log_->start_heartbeat();
}

void Detachment::note_write_error(std::error_code error) {
  if (log_) log_->note_write_error(error);
}

void Detachment::finish(int status) {
  if (!log_) return;
  // A message of ours was lost. Its reason is gone by now.
  if (std::ferror(stderr) != 0) log_->note_write_error(std::make_error_code(std::errc::io_error));
  log_->finish(status);
}

}  // namespace tessera::manager
