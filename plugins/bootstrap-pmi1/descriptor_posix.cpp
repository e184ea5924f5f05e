#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <tessera/posix_file_server.hpp>

#include "channel.hpp"
#include "descriptor.hpp"
#include "protocol/audit_contract.h"
#include "support/os/environment.hpp"
#include "support/os/process_tree.hpp"
#include "support/text.hpp"

namespace tessera::bootstrap_pmi1 {
namespace {

// Another launcher may stand between our agent and this process. The program's own sockets are not like its.
bool is_from_a_launcher(int descriptor) {
  ucred maker{};
  socklen_t length = sizeof maker;
  getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &maker, &length);
  return maker.pid > 0 && maker.pid != getpid() && fcntl(descriptor, F_GETFD) == 0;
}

int find_socket(int named) {
  struct stat facts {};
  const bool is_socket = fstat(named, &facts) == 0 && S_ISSOCK(facts.st_mode);
  const std::vector<std::string> agent = split(environment_variable(TESSERA_AGENT_VARIABLE).value_or(""), ':');
  if (agent.size() != 2) return is_socket ? named : -1;
  const auto inode = static_cast<std::uint64_t>(parse_integer(agent[0]).value_or(0));
  if (is_socket && (facts.st_ino == inode || is_from_a_launcher(named))) return named;
  return posix::FileServer::fetch(agent[1], inode);
}

}  // namespace

// A child may get a copy of the variables from before MPI_Init, as Python's os.environ is. A record lock tells it
// that the socket is taken: no child inherits one, and it ends with its process.
int claim_descriptor(const std::string& pmi_fd) {
  const int descriptor = find_socket(static_cast<int>(parse_integer(pmi_fd).value_or(-1)));
  if (descriptor < 0) {
    fail(
        "PMI_FD={} should name the connection to the process manager, but that is not open.\n  A wrapper between "
        "the launcher and the program must pass the descriptor on. To run as a job of one rank, unset PMI_FD.",
        pmi_fd);
  }
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  struct flock lock {
    .l_type = F_WRLCK
  };
  if (fcntl(descriptor, F_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES)) return descriptor;
  fcntl(descriptor, F_GETLK, &lock);
  close(descriptor);
  if (std::ranges::count(ancestors(), lock.l_pid) > 0) return -1;
  fail(
      "another process is this rank already. A rank runs one MPI program at a time.\n  To run this one as a job of "
      "one rank, unset PMI_FD.");
}

}  // namespace tessera::bootstrap_pmi1
