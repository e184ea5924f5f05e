#include <fmt/format.h>

#include <chrono>
#include <stdexcept>
#include <thread>

#include "core/log/log.hpp"
#include "manager/logs/job_log.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/terminal.hpp"
#include "support/os/host_name.hpp"
#include "support/printable.hpp"
#include "tools/mpictl/jobs.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;

constexpr std::size_t kLogPieceBytes = std::size_t{256} << 10;
// A change on a network folder gives no event.
constexpr std::chrono::milliseconds kLogPollingPause{100};

// Gives the new offset.
std::uint64_t print_from(const JobLog& log, std::uint64_t offset) {
  for (std::string piece; !(piece = read_job_log(log, offset, kLogPieceBytes)).empty(); offset += piece.size()) {
    if (const std::error_code error = write_standard(Stream::output, piece))
      throw std::system_error(error, "cannot write to stdout");
  }
  return offset;
}

std::string why_no_log(const Invocation& invocation, const std::string& id) {
  constexpr const char* kOnlyDetached = "Only a job that was started with mpiexec -detach has one.";
  const std::optional<JobSummary> job = find_job(invocation, id);
  if (job && job->owner != own_user().name)
    return fmt::format("job {} was started by {}, and a log is for its user alone.", printable(id),
                       printable(job->owner));
  if (job && job->origin != host_name()) {
    return fmt::format(
        "job {0} was started on {1}, and your home folder here has no log of it.\n  Run \"mpictl logs {0}\" there. {2}",
        printable(id), printable(job->origin), kOnlyDetached);
  }
  return fmt::format("you have no log of a job {}. {}", printable(id), kOnlyDetached);
}

}  // namespace

int logs(const Invocation& invocation) {
  const std::string& id = invocation.operands[0];
  const bool follows = invocation.has("f");
  std::optional<JobLog> log = find_job_log(id);
  if (!log) throw std::runtime_error(why_no_log(invocation, id));
  std::uint64_t offset = print_from(*log, 0);
  while (follows && log->state == JobLog::State::running) {
    std::this_thread::sleep_for(kLogPollingPause);
    log = find_job_log(id);
    if (!log) throw std::runtime_error(fmt::format("the log of job {} has been removed.", id));
    offset = print_from(*log, offset);
  }

  const bool is_lost = log->state == JobLog::State::lost;
  if (is_lost) {
    log::error("it is not known how job {} ended: its mpiexec{} was killed, or went down with its machine.", id,
               log->origin.empty() ? "" : " on " + printable(log->origin));
  }
  if (!log->write_error.empty()) {
    log::error(
        "some of the output of job {} is missing, since its log could not be written: {}.\n"
        "  Make room in your home folder, or send the output elsewhere with -outfile-pattern.",
        id, printable(log->write_error));
  }
  if (follows && log->status.value_or(1) != 0) return log->status.value_or(1);
  return log->write_error.empty() ? 0 : 1;
}

}  // namespace tessera::mpictl
