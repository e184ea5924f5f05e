#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reading the logs of this user's detached jobs. They lie in the home folder, so every node that shares it has them.
// A call may wait for a file server. All throw std::runtime_error for a file that is there but cannot be read.
namespace tessera::manager {

struct JobLog {
  enum class State {
    running,  // or waiting for slots
    ended,
    lost,  // its mpiexec was killed, or went down with its machine, and could not say how the job ended
  };

  std::string id;
  std::string origin;  // the machine of its mpiexec
  std::string program;
  std::int64_t started = 0;  // seconds since 1970
  State state = State::running;
  std::optional<int> status;  // mpiexec's, once it has ended
  std::string write_error;    // why the log lacks some of the output, if it does, such as "No space left on device"
  // The bytes so far. It is measured after the state, so unless that is `running` no more will come.
  std::uint64_t size = 0;
};

// Nothing if there is no such log. `id` may be any text.
std::optional<JobLog> find_job_log(std::string_view id);

// At most `most` bytes of the job's stdout and stderr, which share the log. Empty at its present end.
std::string read_job_log(const JobLog& log, std::uint64_t offset, std::size_t most);

// Of all the logs, in no order.
std::vector<std::string> job_log_ids();

}  // namespace tessera::manager
