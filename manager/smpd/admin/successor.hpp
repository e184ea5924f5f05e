#pragma once

#include <string>
#include <vector>

#include "manager/os/system.hpp"
#include "support/os/installation.hpp"

namespace tessera::manager {

inline std::string smpd_program() { return installation_prefix() + "/bin/smpd" + (kOnWindows ? ".exe" : ""); }

// Has the installed smpd carry on for this one, which has stopped serving and was started with `arguments`. Gives the
// exit status, unless this process itself becomes the new manager. Throws std::system_error.
int hand_over_to_successor(const std::vector<std::string>& arguments);

}  // namespace tessera::manager
