#pragma once

#include <string>
#include <vector>

namespace tessera::manager {

struct Membership {
  bool is_member = false;
  std::string trouble;  // if it is none: what could not be looked up, if anything
};

// Whether the account is in one of the groups. It may wait long for a directory server. Windows tells an account's
// groups by logging it on, and so needs the password.
Membership membership_of(const std::string& account, const std::string& password,
                         const std::vector<std::string>& groups);

}  // namespace tessera::manager
