#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <map>
#include <mutex>
#include <tessera/posix_file_server.hpp>

#include "manager/agent/pmi_recovery.hpp"
#include "protocol/audit_contract.h"

namespace tessera::manager {
namespace {

struct KeptSockets {
  int copy_of(std::uint64_t inode) {
    const std::lock_guard lock(mutex);
    const auto found = by_inode.find(inode);
    return found != by_inode.end() ? ::fcntl(static_cast<int>(found->second.get()), F_DUPFD_CLOEXEC, 0) : -1;
  }

  std::mutex mutex;
  std::map<std::uint64_t, Handle> by_inode;
  posix::FileServer server{[this](std::uint64_t inode) { return copy_of(inode); }};
};

// One server for all of an agent's ranks.
KeptSockets& kept_sockets() {
  static KeptSockets sockets;
  return sockets;
}

}  // namespace

PmiRecovery::PmiRecovery(const Handle& ranks_end, Environment& environment) {
  struct stat facts {};
  ::fstat(static_cast<int>(ranks_end.get()), &facts);
  inode_ = facts.st_ino;
  KeptSockets& kept = kept_sockets();
  environment.set(TESSERA_AGENT_VARIABLE, fmt::format("{}:{}", inode_, kept.server.address()));
  const std::lock_guard lock(kept.mutex);
  kept.by_inode[inode_] = Handle::duplicate(ranks_end.get());
}

PmiRecovery::~PmiRecovery() {
  const std::lock_guard lock(kept_sockets().mutex);
  kept_sockets().by_inode.erase(inode_);
}

}  // namespace tessera::manager
