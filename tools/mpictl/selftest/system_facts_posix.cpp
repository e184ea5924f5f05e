#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <sys/utsname.h>

#include "tools/mpictl/selftest/system_facts.hpp"

namespace tessera::mpictl {

std::string system_version() {
  utsname names{};
  ::uname(&names);
  return fmt::format("{} {} {}, glibc {}", names.sysname, names.release, names.machine, ::gnu_get_libc_version());
}

// An abstract socket has no access list. It is its owner's alone, and the kernel names each caller.
std::optional<std::string> endpoint_weakness(const manager::LocalConnection& connection) {
  if (connection.peer.administrator || connection.peer.same_as_ours) return std::nullopt;
  return fmt::format("belongs to {}, who is neither root nor you", manager::user_name(connection.peer.id));
}

}  // namespace tessera::mpictl
