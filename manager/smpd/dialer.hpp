#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>

#include "manager/cluster/client.hpp"

namespace tessera::manager {

// Calls other managers for this machine's users. It remembers the nodes that were slow to fail, as one that is off or
// has another password is, and tries them again in the background. A call that may skip such a node then fails at once.
class Dialer {
 public:
  Dialer(EventLoop& loop, TcpOptions options, Authenticator& authenticator, Streams& streams)
      : loop_(loop), options_(options), authenticator_(authenticator), streams_(streams) {}

  // Throws as call_manager does.
  Task<Call> call(service::ConnectRequest request, service::Caller caller);

 private:
  using Clock = std::chrono::steady_clock;

  struct Node {
    std::string fault;
    bool is_denial = false;
    bool is_being_called = false;  // by somebody who may skip it
    int probes = 0;                // under way
    Clock::time_point last_probe;
    Clock::time_point known_since;  // when the attempt began that `fault` is from
    Condition changed;
  };

  std::shared_ptr<Node> node_at(const std::vector<std::string>& addresses);
  Task<> await_recovery(std::shared_ptr<Node> node, const service::ConnectRequest& request,
                        const service::Caller& caller);
  Task<> probe(std::shared_ptr<Node> node, service::ConnectRequest request, service::Caller caller);
  Task<Call> attempt(Node& node, const service::ConnectRequest& request, const service::Caller& caller);

  EventLoop& loop_;
  TcpOptions options_;
  Authenticator& authenticator_;
  Streams& streams_;
  std::map<std::string, std::shared_ptr<Node>> nodes_;
};

}  // namespace tessera::manager
