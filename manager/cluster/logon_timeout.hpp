#pragma once

#include "manager/cluster/client.hpp"

namespace tessera::manager {

// In units of smpd.connect_timeout. On Windows an account's first logon also makes or fetches its profile.
constexpr int logon_timeout_factor(bool on_windows) { return (on_windows ? 2 : 1) * kDirectoryTimeoutFactor; }

}  // namespace tessera::manager
