#include "support/os/host_name.hpp"

#include <sys/utsname.h>

namespace tessera {

std::string host_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

}  // namespace tessera
