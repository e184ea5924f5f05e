#pragma once

#include <tessera/windows.hpp>

#include "manager/smpd/groups.hpp"

namespace tessera::manager {

// The token has all of a logon's groups: local ones, the domain's, and those that hold these in turn.
Membership membership_of_token(HANDLE token, const std::vector<std::string>& groups);

}  // namespace tessera::manager
