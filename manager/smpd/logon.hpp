#pragma once

#include <string>

#include "manager/os/system.hpp"
#include "support/os/installation.hpp"

// smpd starts one logon process for each agent. Logging on may block, loads the system's modules and changes the
// limits of the process that does it, and none of that may happen to the service.
//
// It reads Logon from stdin and answers LoggedOn or Refused on stdout. From then on both belong to the agent, its
// child. When the agent has ended, or when it is told to terminate, it kills what is left and logs the user off.
namespace tessera::manager {

inline std::string logon_program() {
  return installation_prefix() + "/libexec/tessera-logon" + (kOnWindows ? ".exe" : "");
}

int run_logon();

}  // namespace tessera::manager
