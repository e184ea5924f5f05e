#include "manager/cluster/client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "manager/cluster/logon_timeout.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "support/printable.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

using namespace service;

constexpr int kMaxPort = 65535;
constexpr int kMaxSeconds = 86400;
constexpr double kFirstRetrySeconds = 0.002;
constexpr double kLongestRetrySeconds = 0.25;
constexpr const char* kLoopback = "127.0.0.1";

int number_up_to(const Settings& settings, std::string_view name, int most) {
  const std::int64_t value = settings.number(name);
  if (value < 1 || value > most) {
    throw ConfigError(fmt::format("{}: {} must be from 1 to {}, not {}.", settings.origin(name), name, most, value));
  }
  return static_cast<int>(value);
}

std::string place_of(const std::string& address, int port) {
  return address.find(':') == std::string::npos ? fmt::format("{}:{}", address, port)
                                                : fmt::format("[{}]:{}", address, port);
}

Task<Call> call_once(EventLoop& loop, TcpOptions options, Authenticator& authenticator, Streams& streams,
                     const ConnectRequest& connect_request, const Caller& caller) {
  TcpConnection connection =
      co_await connect_to(loop, connect_request.addresses, options, connect_request.connect_seconds);
  const auto first = std::make_shared<Channel>(loop, std::move(connection.stream));
  first->set_deadline(connect_request.handshake_seconds, "during the handshake");
  const auto standing = co_await authenticator.shake_hands(*first, TESSERA_AUTH_CALLER, connection.peer_address);
  if (standing && *standing != caller.user) throw PeerError(fmt::format("serves only {}.", printable(*standing)));
  co_await first->send(framed(caller));
  std::unique_ptr<ByteStream> stream = co_await streams.open(first, connection.peer_address, connect_request.addresses);

  Call call;
  call.channel = std::make_unique<Channel>(loop, std::move(stream));
  call.channel->expect_answers();
  call.channel->set_deadline(connect_request.handshake_seconds, "during the handshake");
  call.connected.caller_address = connection.own_address;
  call.connected.node_address = connection.peer_address;
  co_return call;
}

}  // namespace

TcpOptions tcp_options(const Settings& settings) {
  return {number_up_to(settings, "smpd.port", kMaxPort), seconds_in(settings, "smpd.link_timeout")};
}

int seconds_in(const Settings& settings, std::string_view timeout) {
  return number_up_to(settings, timeout, kMaxSeconds);
}

bool is_own_name(const std::string& host) {
  const std::string name = lower_case(host);
  const std::string own = lower_case(host_name());
  return name == "localhost" || name == own || name == own.substr(0, own.find('.'));
}

std::string manager_endpoint(const Settings& settings) { return fmt::format("smpd-{}", tcp_options(settings).port); }

// Nothing has been asked of the node until the stream is open, so after a reset the call can start again.
Task<Call> call_manager(EventLoop& loop, TcpOptions options, Authenticator& authenticator, Streams& streams,
                        const ConnectRequest& connect_request, const Caller& caller) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::seconds(connect_request.handshake_seconds);
  for (double pause = 0;; pause = std::min(2 * pause + kFirstRetrySeconds, kLongestRetrySeconds)) {
    try {
      co_return co_await call_once(loop, options, authenticator, streams, connect_request, caller);
    } catch (const ConnectionError& error) {
      if (error.cause() != ConnectionError::Cause::reset || Clock::now() > deadline) throw;
    }
    // A handshake that was cut may count as a guess. A connection that waited out that penalty would be reset too.
    for (const std::string& address : connect_request.addresses) {
      pause = std::max(pause, authenticator.seconds_until_next_call(address));
    }
    co_await sleep_for(pause);
  }
}

std::string Contact::explain(const std::exception& fault) const {
  // What the local smpd has to say about another node comes as a refusal. Anything else is its own fault.
  if (relayed && dynamic_cast<const Refusal*>(&fault) == nullptr) {
    return fmt::format("this machine's smpd, on node {}, {}", host_name(), fault_of(fault));
  }
  return fmt::format("node {}{} {}", host, place.empty() ? "" : " (" + place + ')', fault_of(fault));
}

void Contact::fail(const std::exception& its_fault) {
  error = explain(its_fault);
  const bool is_relays = relayed && !this_machine && dynamic_cast<const Refusal*>(&its_fault) == nullptr;
  fault = is_relays ? error : fault_of(its_fault);
  channel.reset();
}

std::string Contact::explain_settings_mistake() const {
  return fmt::format("node {} has a mistake in its settings, and its last good ones stay in force.\n  {}", host,
                     printable(facts.settings_mistake));
}

int Client::connect_timeout(bool skippable) const {
  return seconds_in(settings_, skippable ? "smpd.skip_timeout" : "smpd.connect_timeout");
}

Handle Client::connect_to_service() {
  std::optional<LocalConnection> connection = connect_locally(manager_endpoint(settings_));
  if (!connection) return {};
  if (connection->peer.administrator || connection->peer.same_as_ours) return std::move(connection->stream);
  endpoint_owner_ = connection->peer.id;
  return {};
}

bool Client::has_service() { return !phrase_ && connect_to_service(); }

std::string Client::why_no_service() const {
  const int port = tcp_options(settings_).port;
  if (endpoint_owner_.empty()) return fmt::format("no smpd runs on this machine's port {}", port);
  return fmt::format("the smpd on this machine's port {} belongs to {}", port, printable(user_name(endpoint_owner_)));
}

bool Client::can_call() {
  if (has_service()) return true;
  if (!authenticator_) authenticator_.emplace(settings_, phrase_);
  return !authenticator_->missing_secret();
}

Task<> Client::open_service(Contact& node) {
  Handle stream = connect_to_service();
  if (!stream) co_return;
  node.relayed = true;
  node.channel = std::make_unique<Channel>(loop_, stream_over(loop_, std::move(stream)));
  node.channel->expect_answers();
  node.channel->set_deadline(connect_timeout(), "when greeted");
  co_await greet(*node.channel, TESSERA_AUTH_CALLER, std::string());
  // Later than the service's own deadline, which says more.
  node.channel->set_deadline((kDirectoryTimeoutFactor + 1) * connect_timeout(), "when looking your name up");
  const Frame welcome = co_await node.channel->receive();
  node.facts = as<Welcome>(welcome);
  node.relay_id = node.facts.id;
  node.channel->clear_deadline();
}

Task<std::vector<NodeEntry>> Client::node_list() {
  Contact own(host_name());
  NodeList list;
  try {
    co_await open_service(own);
    if (own.channel) {
      const Frame answer = co_await ask(own, framed(kListNodes), kNodeList, "when asked for its nodes");
      if (own.error.empty()) list = as<NodeList>(answer);
    }
  } catch (const ConfigError&) {
    throw;
  } catch (const std::exception& fault) {
    own.error = own.explain(fault);
  }
  if (!own.error.empty()) throw std::runtime_error(own.error);
  co_return std::move(list.nodes);
}

Task<> Client::locate(Contact& node) {
  if (!node.error.empty() || !node.addresses.empty()) co_return;
  const int seconds = kDirectoryTimeoutFactor * connect_timeout();
  try {
    if (!is_own_name(node.host)) node.addresses = co_await resolve(node.host, seconds);
  } catch (const std::exception& fault) {
    node.fail(fault);
    co_return;
  }
  // Another node's name may also stand for an address that every node has, such as that of Docker's bridge.
  std::erase_if(node.addresses, [this](const std::string& address) { return is_own_address(loop_, address); });
  node.this_machine = node.addresses.empty();
  if (node.this_machine) node.addresses.emplace_back(kLoopback);
}

Task<> Client::reach(Contact& node, bool skippable) {
  co_await locate(node);
  if (!node.error.empty() || node.channel) co_return;
  const int port = tcp_options(settings_).port;
  const ConnectRequest connect_request{node.addresses, connect_timeout(skippable), connect_timeout(), skippable};
  if (!node.this_machine) node.place = place_of(node.addresses.front(), port);
  try {
    if (!phrase_) co_await open_service(node);
    if (node.relayed && node.this_machine) co_return;
    if (node.relayed) {
      // Later than the service's own deadlines, which say more.
      node.channel->set_deadline(connect_request.connect_seconds + 2 * connect_request.handshake_seconds,
                                 "when asked to call a node");
      co_await node.channel->send(framed(connect_request));
      const Frame connected = co_await node.channel->receive();
      node.connected = as<Connected>(connected);
    } else {
      co_await reach_directly(node, connect_request);
    }
    node.place = place_of(node.connected.node_address, port);
    const Frame welcome = co_await node.channel->receive();
    node.facts = as<Welcome>(welcome);
    node.channel->clear_deadline();
  } catch (const ConfigError&) {
    throw;
  } catch (const std::exception& fault) {
    node.fail(fault);
  }
}

Task<> Client::reach_directly(Contact& node, const ConnectRequest& connect_request) {
  if (!authenticator_) authenticator_.emplace(settings_, phrase_);
  if (const auto missing = authenticator_->missing_secret()) {
    if (phrase_) throw ConfigError(fmt::format("-phrase: {}.", *missing));
    throw PeerError(fmt::format("cannot be called: {}, and {}.\n  Start it: smpd -start", why_no_service(), *missing));
  }
  const LocalUser& user = own_user();
  const Caller caller{user.name, host_name(), user.administrator, kOnWindows};
  if (!streams_) streams_.emplace(Streams::at_own_port(loop_, tcp_options(settings_)));
  Call call = co_await call_manager(loop_, tcp_options(settings_), *authenticator_, *streams_, connect_request, caller);
  node.channel = std::move(call.channel);
  node.connected = call.connected;
}

Task<Frame> Client::ask(Contact& node, Frame request, Type answer, std::string step, int seconds) {
  Frame frame;
  if (!node.error.empty()) co_return frame;
  try {
    if (seconds == 0)
      seconds = (request.type == kStart ? logon_timeout_factor(node.facts.windows) + 1 : 1) * connect_timeout();
    node.channel->set_deadline(seconds, step);
    co_await node.channel->send(std::move(request));
    frame = co_await node.channel->receive();
    body_of(frame, answer);
    node.channel->clear_deadline();
  } catch (const std::exception& fault) {
    // The local smpd keeps no deadline for what it only relays.
    if (node.channel->timed_out()) node.relayed = false;
    node.fail(fault);
  }
  co_return frame;
}

}  // namespace tessera::manager
