#include "manager/smpd/service.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "manager/cluster/client.hpp"
#include "manager/cluster/logon_timeout.hpp"
#include "manager/io/pipes.hpp"
#include "manager/os/system.hpp"
#include "manager/smpd/journal.hpp"
#include "support/os/cores.hpp"
#include "support/os/installation.hpp"

namespace tessera::manager {
namespace {

using namespace service;

// Each may hold one message of kMaxRequest, which keeps both kinds together under 64 MiB.
constexpr std::size_t kMostUnauthenticated = 512;
constexpr std::size_t kMostLocalConnections = 2048;
constexpr std::size_t kWantedHandles = 16384;
// A caller makes its request once the slowest of its other nodes has been looked up and has answered, and the
// first has logged it on.
constexpr int kRequestTimeoutFactor = kDirectoryTimeoutFactor + 6 + logon_timeout_factor(true);
constexpr int kMaxConnectSeconds = 600;
constexpr std::chrono::seconds kWindDown{5};
constexpr double kWindDownPollSeconds = 0.01;

// Reads on after the node has gone: closing with input unread would discard the last of what the client is told.
Task<> pass_requests(Channel& client, Channel& node, const std::shared_ptr<int>& relays) {
  std::shared_ptr<int> counted;
  try {
    for (bool node_reads = true;;) {
      Frame frame = co_await client.receive();
      if (frame.type == kStart) counted = relays;
      try {
        if (node_reads) co_await node.send(std::move(frame));
      } catch (const PeerError&) {
        node_reads = false;
      }
    }
  } catch (const std::exception&) {
    node.close();
    client.close();
  }
}

Task<> pass_answers(Channel& node, Channel& client) {
  std::string reason;
  try {
    for (;;) {
      Frame frame = co_await node.receive();
      co_await client.send(std::move(frame));
      node.clear_deadline();
    }
  } catch (const std::exception& fault) {
    reason = fault_of(fault);
  }
  node.close();
  co_await client.refuse(reason);
}

}  // namespace

Service::Service(EventLoop& loop, Settings& settings, Authenticator& authenticator)
    : loop_(loop),
      authenticator_(authenticator),
      options_(tcp_options(settings)),
      connect_timeout_(seconds_in(settings, "smpd.connect_timeout")),
      id_(fmt::format("{:08x}{:08x}", std::random_device()(), std::random_device()())),
      supervisor_(loop, settings),
      node_settings_(loop, settings, !owner_.administrator),
      user_names_(loop, kDirectoryTimeoutFactor * connect_timeout_),
      streams_(Streams::at_service_port(loop, options_)),
      dialer_(loop, options_, authenticator, streams_),
      jobs_(loop, supervisor_, node_settings_, options_.port, logon_timeout_factor(kOnWindows) * connect_timeout_),
      unauthenticated_(kMostUnauthenticated),
      local_users_(kMostLocalConnections) {
  allow_handles(kWantedHandles);
  port_.emplace(loop, options_, [this](TcpConnection peer) { spawn(loop_, serve_network(std::move(peer))); });
  endpoint_.emplace(loop, manager_endpoint(settings),
                    [this](LocalConnection peer) { spawn(loop_, serve_local(std::move(peer))); });
  journal(log::Level::info, fmt::format("Tessera {} listens on port {}, for {}", version(), options_.port,
                                        owner_.administrator ? "all users" : owner_.name + " alone"));
}

Task<> Service::serve_network(TcpConnection connection) {
  Requester requester;
  std::unique_ptr<ByteStream> stream;
  try {
    const auto first = std::make_shared<Channel>(loop_, std::move(connection.stream));
    const auto ticket = unauthenticated_.take(connection.peer_address, *first);
    first->set_deadline(connect_timeout_, "during the handshake");
    const std::uint8_t type = co_await first->peek();
    if (type == kResume) co_return co_await streams_.resume(first, connection.peer_address);
    if (type == kAskChallenge) co_return co_await orders_.take(*first, connection.peer_address);
    requester.caller = co_await identify(*first, connection.peer_address);
    stream = co_await streams_.accept(first, connection.peer_address);
  } catch (const std::exception& fault) {
    // Only what the throttle slows may fill the log.
    const bool noise = dynamic_cast<const Denial*>(&fault) == nullptr;
    journal(noise ? log::Level::debug : log::Level::warning,
            fmt::format("{} {}", connection.peer_address, fault_of(fault)));
    co_return;
  }
  Channel channel(loop_, std::move(stream));
  std::string reason;
  try {
    Frame request = co_await await_request(channel);
    co_return co_await answer(channel, requester, std::move(request));
  } catch (const std::exception& fault) {
    reason = fault_of(fault);
  }
  co_await channel.refuse(reason);
}

Task<Caller> Service::identify(Channel& channel, const std::string& address) {
  const auto standing = co_await authenticator_.shake_hands(channel, TESSERA_AUTH_ANSWERER, address);
  const Frame introduction = co_await channel.receive();
  auto caller = as<Caller>(introduction);
  if (standing && (*standing != caller.user || caller.administrator)) {
    co_await channel.receive();  // closing with its terms unread would reset the connection
    co_await channel.refuse(fmt::format("lets this machine speak only for {}.", *standing));
    throw PeerError(fmt::format("may not speak for {}.", caller.user));
  }
  co_return caller;
}

Task<> Service::serve_local(LocalConnection connection) {
  const LocalPeer& user = connection.peer;
  if (!owner_.administrator && !user.same_as_ours) co_return;
  Channel channel(loop_, stream_over(loop_, std::move(connection.stream)));
  const auto ticket = local_users_.take(user.id, channel);
  std::string reason;
  try {
    channel.set_deadline(connect_timeout_, "when greeted");
    co_await greet(channel, TESSERA_AUTH_ANSWERER, std::string());
    channel.clear_deadline();
    const std::string name = co_await user_names_.look_up(user.id);
    const Requester requester{
        {name, host_name(), user.administrator, kOnWindows}, true, std::move(connection.peer.token), [&user] {
          resume_peer(user.process, user.id);
        }};
    Frame request = co_await await_request(channel);
    if (request.type == kDial) {
      co_await relay(channel, requester.caller, as<ConnectRequest>(request));
    } else if (request.type == kListNodes) {
      const NodeList list{node_settings_.nodes()};
      co_await channel.send(framed(list));
    } else if (request.type == kStopIfIdle || request.type == kRestartOnceIdle) {
      co_await restarter_.answer(channel, user, request.type);
    } else if (request.type == kStop) {
      if (!user.administrator && !user.same_as_ours) throw PeerError("lets only an administrator stop its smpd.");
      co_await channel.send(framed(kDone));
      stop();
      co_await channel.receive();  // the caller learns of our exit when this connection ends
    } else {
      co_await answer(channel, requester, std::move(request));
    }
    co_return;
  } catch (const std::exception& fault) {
    reason = fault_of(fault);
  }
  co_await channel.refuse(reason);
}

Task<Frame> Service::await_request(Channel& channel) {
  channel.set_deadline(kRequestTimeoutFactor * connect_timeout_, "when asked for its request");
  node_settings_.refresh();
  Welcome welcome{.release = std::string(version()),
                  .prefix = installation_prefix(),
                  .cores = usable_cores(),
                  .windows = kOnWindows,
                  .secret_fault = authenticator_.missing_secret().value_or(""),
                  .settings_mistake = node_settings_.mistake(),
                  .processors = usable_processors(),
                  .host = host_name(),
                  .id = id_};
  jobs_.describe(welcome);
  co_await channel.send(framed(welcome));
  co_return co_await channel.receive();
}

Task<> Service::answer(Channel& channel, const Requester& requester, Frame request) {
  if (stopping_) throw PeerError("is stopping its smpd.");
  co_await jobs_.answer(channel, requester, std::move(request));
}

// The node takes Caller once, and we have sent it. So nothing that the user says from then on needs looking at.
Task<> Service::relay(Channel& client, const Caller& caller, ConnectRequest connect_request) {
  client.clear_deadline();
  if (connect_request.addresses.empty()) throw PeerError("has no address.");
  connect_request.connect_seconds = std::clamp(connect_request.connect_seconds, 1, kMaxConnectSeconds);
  connect_request.handshake_seconds = std::clamp(connect_request.handshake_seconds, 1, kMaxConnectSeconds);
  const Call call = co_await dialer_.call(std::move(connect_request), caller);
  co_await client.send(framed(call.connected));
  co_await together(pass_requests(client, *call.channel, relays_), pass_answers(*call.channel, client));
}

void Service::stop() {
  if (!std::exchange(stopping_, true)) spawn(loop_, wind_down());
}

Task<> Service::wind_down() {
  journal(log::Level::info, "stopping");
  port_.reset();
  endpoint_.reset();
  const auto deadline = std::chrono::steady_clock::now() + kWindDown;
  do {
    jobs_.end_all("has had its smpd stopped.");
    co_await sleep_for(kWindDownPollSeconds);
  } while (!jobs_.empty() && std::chrono::steady_clock::now() < deadline);
  loop_.stop();
}

}  // namespace tessera::manager
