#pragma once

#include "manager/smpd/control/command_line.hpp"

namespace tessera::manager {

// Carries out -enrol, -keys and -revoke, and tells whether the command was one of them. They read no settings, so that
// a mistake in those keeps no key from being revoked.
bool control_keys(const SmpdCommand& command);

}  // namespace tessera::manager
