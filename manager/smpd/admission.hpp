#pragma once

#include <stdexcept>
#include <string>

#include "core/config/settings.hpp"
#include "manager/cluster/messages.hpp"
#include "manager/net/local_endpoint.hpp"

namespace tessera::manager {

// what() is in words that follow the node's name.
class Rejection : public std::runtime_error {
 public:
  Rejection(const std::string& account, const std::string& reason)
      : std::runtime_error("rejects the account " + account + ": " + reason + '.') {}
};

struct Admission {
  std::string account;
  bool as_we_are = false;   // nobody needs logging on
  bool for_network = true;  // smpd.allow_root and smpd.min_uid apply
};

// Under which account a request may run, if the system agrees. Throws Rejection. It may wait for a directory
// server, so only the logon process calls it.
Admission admit(const service::Logon& request, const Settings& settings, const LocalUser& service_user);

}  // namespace tessera::manager
