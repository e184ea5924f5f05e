#pragma once

#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "manager/cluster/cluster.hpp"
#include "manager/logs/job_log_writer.hpp"
#include "manager/mpiexec/cli/options.hpp"

namespace tessera::manager {

// -detach. A second mpiexec runs the job, with the log for its stdout and stderr. The first stays until the job has
// been accepted, so that whatever keeps it from starting is said at the terminal. For other jobs nothing happens here.
class Detachment {
 public:
  explicit Detachment(std::vector<std::string> typed);

  // The command line, with the job's id. Throws as parse_command_line does.
  Options options();
  // Only the first process may ask for them.
  ClusterOptions credentials(const Options& options) const;

  // Gives the exit status of the first process, and nothing in the one that is to run the job.
  std::optional<int> detach(const Options& options, const ClusterOptions& credentials);

  // The job is about to start its ranks, or to wait for slots, and mpictl can find it. Later calls do nothing. Throws
  // if the first process has been interrupted, since nobody would learn of the job.
  void release_caller();
  void note_write_error(std::error_code error);
  void finish(int status);

 private:
  struct Handover {
    std::vector<std::string> words;
    std::string job_id;
    std::string user;
    bool has_password = false;
    std::string password;
    bool is_saved_account = false;
  };

  std::vector<std::string> words_;
  std::optional<Handover> handover_;  // in Windows' second process
  Handle caller_;
  std::optional<JobLogWriter> log_;
};

}  // namespace tessera::manager
