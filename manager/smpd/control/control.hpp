#pragma once

#include "core/config/settings.hpp"
#include "manager/smpd/control/command_line.hpp"

namespace tessera::manager {

class Authenticator;

// Carries out any command but those that run the manager. Throws on failure.
void control_manager(Settings& settings, const SmpdCommand& command);

// Throws, with advice, if there is none.
void require_secret(const Authenticator& authenticator);

}  // namespace tessera::manager
