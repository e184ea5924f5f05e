#pragma once

#include <string>

#include "manager/cluster/authenticator.hpp"
#include "manager/cluster/throttle.hpp"
#include "manager/smpd/admin/messages.hpp"
#include "manager/smpd/admin/restarter.hpp"
#include "manager/smpd/node_settings.hpp"

namespace tessera::manager {

// Carries out what "mpictl all" orders with a key that this node has enrolled.
class Orders {
 public:
  Orders(EventLoop& loop, TcpOptions options, Authenticator& authenticator, NodeSettings& settings,
         Restarter& restarter)
      : loop_(loop), port_(options.port), authenticator_(authenticator), settings_(settings), restarter_(restarter) {}

  // For a connection whose first message is AskChallenge. It needs a deadline.
  Task<> take(Channel& channel, std::string address);

 private:
  void require_meant_for_us(const service::Order& order) const;
  Task<std::string> carry_out(const service::Order& order, std::string key_name);
  std::string change_settings(const service::Order& order) const;

  EventLoop& loop_;
  int port_;
  Authenticator& authenticator_;
  NodeSettings& settings_;
  Restarter& restarter_;
  Throttle refusals_;
};

}  // namespace tessera::manager
