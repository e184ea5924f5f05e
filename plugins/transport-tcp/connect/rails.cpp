#include "plugins/transport-tcp/connect/rails.hpp"

#include <algorithm>
#include <stdexcept>

namespace tessera::tcp {
namespace {

using namespace std::chrono_literals;

constexpr Time kFirstPause = 1ms;
constexpr Time kLongestPause = 500ms;
// While another rail carries the traffic.
constexpr Time kLongestIdlePause = 8s;
constexpr Time kReportedAfter = 10s;
// The time that it takes to notice that an outage has ended.
constexpr Time kLastChance = 1500ms;

constexpr const char* kFirewallHint =
    "\n  If that rank is running, does its node's firewall let the port in? tcp.ports keeps the ranks to a range that "
    "can be opened, and tcp.interfaces chooses the network.";

}  // namespace

Rails::Rail& Rails::rail_at(std::size_t index) {
  if (rails_.size() <= index) rails_.resize(index + 1);
  return rails_[index];
}

bool Rails::is_connected() const { return std::ranges::any_of(rails_, &Rail::is_connected); }

void Rails::call(const Address& peer, const Candidates& candidates) {
  contact_.node = peer.node;
  contact_.key = peer.key;
  if (!failure_.empty()) return;
  if (contact_.peers_stream == 0) outage_ = {context_.clock.now()};
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    Rail& rail = rail_at(index);
    if (!rail.candidates.empty()) continue;
    rail.candidates = candidates[index];
    if (!rail.is_connected) start_call(index, {});
  }
  advance();
}

void Rails::start_call(std::size_t index, Time pause) {
  Rail& rail = rails_[index];
  rail.down_since = context_.clock.now();
  is_calling_ = true;
  context_.progress_thread.hurry();
  if (rail.candidates.empty()) return;
  rail.connector = std::make_unique<Connector>(context_, contact_, index, rail.serials, rail.candidates, pause);
}

bool Rails::keeps_own(const Rail& rail, const Hello& hello) const {
  if (hello.serial <= rail.serials.accepted) return true;
  if (rail.is_connected) return contact_.protection == Protection::local || hello.answered < rail.own_call;
  return context_.self < contact_.name && rail.connector && rail.connector->has_said_hello();
}

void Rails::answer(Caller caller) {
  const Hello& hello = caller.hello;
  const bool is_this_stream = (hello.callees_stream == 0 || hello.callees_stream == contact_.own_stream) &&
                              (contact_.peers_stream == 0 || contact_.peers_stream == hello.callers_stream);
  if (!failure_.empty() || !is_this_stream || hello.rail >= kMostRails) return caller.turn_away(Welcome::Verdict::gone);
  if ((hello.protection == Protection::local) != (contact_.protection == Protection::local)) {
    return caller.turn_away(Welcome::Verdict::disagrees);
  }
  Rail& rail = rail_at(hello.rail);
  if (keeps_own(rail, hello)) return caller.turn_away(Welcome::Verdict::crossed);

  const KeyExchange exchange(hello.protection);
  Welcome welcome{.callees_stream = contact_.own_stream, .share = exchange.share()};
  welcome.sign(caller.key, hello);
  const std::optional<TrafficKeys> keys = exchange.finish(caller.key, hello.share, welcome);
  if (!keys) return give_up("its key share is not valid");
  try {
    Connection connection{std::move(caller.connected.socket), hello.rail, Cipher(hello.protection, keys->from_callee),
                          Cipher(hello.protection, keys->from_caller)};
    if (hello.protection != Protection::local) end_when_silent(connection.socket.handle(), context_.options.silence());
    // If this fails, so does the first read.
    send_greeting(connection.socket.handle(), welcome);
    contact_.peers_stream = hello.callers_stream;
    rail.serials.accepted = hello.serial;
    rail.own_call = 0;
    if (hello.return_port != 0) rail.candidates = {{hello.return_ip, hello.return_port}};
    establish(rail, std::move(connection));
  } catch (const std::runtime_error& failure) {
    give_up(failure.what());
  }
}

void Rails::establish(Rail& rail, Connection connection) {
  // While all were down, it was no single rail's fault.
  if (!is_connected()) {
    for (Rail& each : rails_) each.down_since = context_.clock.now();
  }
  rail.connector = nullptr;
  rail.is_connected = rail.has_worked = true;
  if (outage_ && outage_->cause.empty()) outage_.reset();
  if (outage_) context_.host.log(TESSERA_LOG_INFO, "tcp: connected again after " + outage_->cause);
  is_calling_ = std::ranges::any_of(rails_, [](const Rail& each) { return each.connector != nullptr; });
  context_.progress_thread.hurry();
  adopt_(std::move(connection));
}

// A job's own launcher notices a rank that has died, so a refusal that follows a reset can be put down to a firewall.
Connector::Effort Rails::effort() const {
  const bool is_foreign = context_.is_foreign(contact_.name);
  const bool has_met = contact_.peers_stream != 0;
  if (is_connected()) return {kLongestIdlePause, false};
  return {kLongestPause, !has_met || is_foreign || was_closed_ || expects_departure_};
}

void Rails::advance() {
  if (!is_calling_) return;
  for (Rail& rail : rails_) {
    std::optional<Connector::Success> success = rail.connector ? rail.connector->advance(effort()) : std::nullopt;
    if (!success) continue;
    rail.candidates = {success->endpoint};
    rail.own_call = success->serial;
    establish(rail, std::move(success->connection));
  }
  if (is_connected()) return report_dead_rails();

  bool has_hope = false;
  bool awaits_welcome = false;
  for (const Rail& rail : rails_) {
    const Connector* const call = rail.connector.get();
    if (call == nullptr) {
      has_hope = has_hope || !was_closed_;  // The peer may call, although we have no address to.
    } else if (!call->is_hopeless()) {
      has_hope = true;
      awaits_welcome = awaits_welcome || call->has_said_hello();
      if (call->awaits_stopped_peer()) outage_->start = context_.clock.now();
    } else if (rail.has_worked) {
      return explain_and_give_up();
    }
  }
  if (!has_hope || (is_overdue() && !awaits_welcome)) explain_and_give_up();
}

void Rails::report_dead_rails() {
  for (std::size_t index = 0; index < rails_.size(); ++index) {
    const Rail& rail = rails_[index];
    if (!rail.connector || context_.reported_rails[index] || rail.connector->has_said_hello()) continue;
    if (context_.clock.now() - rail.down_since < kReportedAfter) continue;
    context_.reported_rails[index] = true;
    context_.host.log(TESSERA_LOG_WARNING, "tcp: one of tcp.rails is down: connecting " + rail.connector->failures() +
                                               ". The others carry on.");
  }
}

bool Rails::is_overdue() const {
  const Time timeout = outage_->cause.empty() ? context_.options.connect_timeout : context_.options.link_timeout;
  return timeout > Time{} && context_.clock.now() - outage_->start > timeout + kLastChance;
}

void Rails::call_again(std::size_t rail, const Loss& loss) {
  rails_[rail].is_connected = false;
  was_closed_ = loss.was_closed;
  const std::string cause = breakage(rail, loss.reason);
  if (is_connected()) {
    context_.host.log(TESSERA_LOG_INFO, "tcp: " + cause + ". The other rails carry on.");
  } else if (!outage_) {
    outage_ = {context_.clock.now() - std::min<Time>(loss.since, context_.options.link_timeout), cause};
  } else if (is_overdue()) {
    return give_up(cause + ", and no new one has carried anything for " +
                   std::to_string(context_.options.link_timeout.count()) +
                   " s (tcp.link_timeout).\n  Does the network drop large packets, or alter them?");
  }
  start_call(rail, next_pause_);
  next_pause_ = std::clamp(2 * next_pause_, kFirstPause, kLongestPause);
}

std::string Rails::breakage(std::size_t rail, const std::string& reason) const {
  const std::vector<Endpoint>& known = rails_[rail].candidates;
  return "the connection" + (known.empty() ? "" : " to " + contact_.describe(known.front())) + " broke: " + reason;
}

void Rails::explain_and_give_up() {
  std::string calls;
  for (const Rail& rail : rails_) {
    if (rail.connector) calls += (calls.empty() ? "" : "; ") + rail.connector->failures();
  }
  const auto within = [](std::chrono::seconds timeout) { return " within " + std::to_string(timeout.count()) + " s"; };
  if (outage_->cause.empty()) {
    const std::string deadline =
        is_overdue() ? ", and no connection" + within(context_.options.connect_timeout) + " (tcp.connect_timeout)" : "";
    return give_up("connecting " + calls + deadline + "." + kFirewallHint);
  }
  std::string text = outage_->cause + (calls.empty() ? "" : "; connecting again " + calls);
  if (is_overdue()) {
    text += ".\n  It has not come back" + within(context_.options.link_timeout) +
            " (tcp.link_timeout). Is the node down, or cut off?";
  }
  give_up(text);
}

void Rails::give_up(std::string reason) {
  failure_ = std::move(reason);
  is_calling_ = false;
  for (Rail& rail : rails_) rail.connector = nullptr;
}

}  // namespace tessera::tcp
