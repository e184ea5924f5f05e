#include "plugins/transport-tcp/connect/connector.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace tessera::tcp {
namespace {

constexpr std::chrono::milliseconds kHeadStart{100};
constexpr int kMostRetries = 3;

}  // namespace

std::string describe(const std::string& node, const Endpoint& endpoint) {
  return node.empty() ? endpoint.text() : node + " (" + endpoint.text() + ")";
}

Connector::Connector(Context& context, tessera_process callee, const Key& key, std::string node,
                     std::vector<Endpoint> candidates, void* token)
    : context_(context),
      callee_(callee),
      key_(key),
      node_(std::move(node)),
      candidates_(std::move(candidates)),
      token_(token) {}

std::optional<Connector::Connection> Connector::advance() {
  do {
    if (is_next_due()) start_next();
    for (auto attempt = attempts_.begin(); attempt != attempts_.end();) {
      try {
        if (advance(*attempt)) return std::move(attempt->connection);
        ++attempt;
      } catch (const std::runtime_error& failure) {
        note_failure(attempt->connection.endpoint, failure.what());
        attempt = attempts_.erase(attempt);
      }
    }
  } while (is_next_due());
  if (!attempts_.empty()) return std::nullopt;
  throw std::runtime_error(
      failures_ +
      ".\n  If that rank is running, does its node's firewall let the port in? tcp.ports keeps the "
      "ranks to a range that can be opened, and tcp.interfaces chooses the network.");
}

bool Connector::has_said_hello() const {
  return std::ranges::any_of(attempts_, [](const Attempt& attempt) { return attempt.connection.socket.is_open(); });
}

void Connector::say_goodbye() const {
  for (const Attempt& attempt : attempts_) {
    const Socket& socket = attempt.connection.socket;
    if (socket.is_open()) send_greeting(socket.handle(), Header::of(RecordKind::goodbye));
  }
}

bool Connector::is_next_due() const {
  return started_ < candidates_.size() && (attempts_.empty() || Clock::now() - attempts_.back().started >= kHeadStart);
}

void Connector::start_next() { attempts_.push_back({{.endpoint = candidates_[started_++]}}); }

bool Connector::advance(Attempt& attempt) {
  if (attempt.connection.socket.is_open()) return read_answer(attempt);
  if (!attempt.call) {
    attempt.started = Clock::now();
    attempt.call = context_.network.call(attempt.connection.endpoint, token_);
  }
  if (std::optional<Socket> socket = attempt.call->finish()) {
    attempt.call.reset();
    attempt.connection.socket = std::move(*socket);
    say_hello(attempt);
    return advance(attempt);
  }
  const std::chrono::seconds timeout = context_.connect_timeout;
  if (timeout.count() > 0 && Clock::now() - attempt.started >= timeout) {
    throw std::runtime_error("no answer within " + std::to_string(timeout.count()) + " s");
  }
  return false;
}

// If we were computing when the connection came about, a callee with many silent callers may have hung up since.
void Connector::say_hello(Attempt& attempt) {
  Connection& connection = attempt.connection;
  connection.hello = Hello::make(key_, context_.self, callee_, connection.endpoint.ip);
  const IoResult early = connection.welcome.read_from(connection.socket.handle());
  if (early.bytes > 0) throw std::runtime_error("another program answers there");
  if (early.has_ended || !send_greeting(connection.socket.handle(), connection.hello)) return retry(attempt);
  connection.socket.watch({.reading = true}, token_);
}

// A callee whose queue was full may have kept no record of the connection. Until it has acknowledged the Hello, it
// would answer any later byte with a reset.
bool Connector::read_answer(Attempt& attempt) {
  Connection& connection = attempt.connection;
  const Handle socket = connection.socket.handle();
  const IoResult result = connection.welcome.read_from(socket);
  if (connection.welcome.is_whole()) {
    if (connection.welcome.get().is_genuine(key_, connection.hello)) return true;
    throw std::runtime_error("another program answers there");
  }
  const bool is_acknowledged = unacknowledged_bytes(socket) == 0;
  if (result.has_ended && is_acknowledged) throw std::runtime_error(result.reason() + " during the handshake");
  if (result.has_ended) {
    retry(attempt);
    return advance(attempt);
  }
  if (context_.link_timeout_s > 0 && is_unanswered(socket, context_.link_timeout_s)) {
    throw std::runtime_error("no answer within " + std::to_string(context_.link_timeout_s) + " s");
  }
  return is_acknowledged && candidates_.size() == 1;
}

void Connector::retry(Attempt& attempt) {
  if (++attempt.retries > kMostRetries) throw std::runtime_error("closed by the other end before the handshake");
  attempt.connection.socket = {};
}

void Connector::note_failure(const Endpoint& endpoint, const std::string& what) {
  failures_ += (failures_.empty() ? "connecting to " : "; to ") + describe(node_, endpoint) + ": " + what;
}

}  // namespace tessera::tcp
