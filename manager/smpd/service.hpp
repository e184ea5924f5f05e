#pragma once

#include <optional>
#include <string>

#include "core/config/settings.hpp"
#include "manager/cluster/authenticator.hpp"
#include "manager/cluster/connection_limit.hpp"
#include "manager/cluster/streams.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/smpd/admin/orders.hpp"
#include "manager/smpd/dialer.hpp"
#include "manager/smpd/jobs/node_jobs.hpp"
#include "manager/smpd/node_settings.hpp"
#include "manager/smpd/user_names.hpp"

namespace tessera::manager {

// The running manager: it learns who is asking, and answers as messages.hpp describes.
class Service {
 public:
  // Throws if it cannot listen.
  Service(EventLoop& loop, Settings& settings, Authenticator& authenticator);

  // Ends the jobs, and then stops the loop.
  void stop();
  // Whether it has stopped for the installed smpd to take its place.
  bool wants_successor() const { return restarter_.is_due(); }

 private:
  Task<> serve_network(TcpConnection connection);
  Task<> serve_local(LocalConnection connection);
  Task<service::Caller> identify(Channel& channel, const std::string& address);
  Task<Frame> await_request(Channel& channel);
  Task<> answer(Channel& channel, const Requester& requester, Frame request);
  Task<> relay(Channel& client, const service::Caller& caller, service::ConnectRequest connect_request);
  Task<> wind_down();
  // A job that was started here and runs elsewhere needs this manager too.
  bool is_idle() const { return !stopping_ && jobs_.empty() && relays_.use_count() == 1; }

  EventLoop& loop_;
  Authenticator& authenticator_;
  TcpOptions options_;
  int connect_timeout_;
  std::string id_;
  LocalUser owner_ = own_user();
  ProcessSupervisor supervisor_;
  NodeSettings node_settings_;
  UserNames user_names_;
  Streams streams_;
  Dialer dialer_;
  NodeJobs jobs_;
  ConnectionLimit unauthenticated_;
  ConnectionLimit local_users_;
  std::shared_ptr<int> relays_ = std::make_shared<int>();  // each that carries a job holds a copy
  Restarter restarter_{loop_, supervisor_, node_settings_, [this] { return is_idle(); }, [this] { stop(); }};
  Orders orders_{loop_, options_, authenticator_, node_settings_, restarter_};
  bool stopping_ = false;
  std::optional<TcpListener> port_;
  std::optional<LocalListener> endpoint_;
};

}  // namespace tessera::manager
