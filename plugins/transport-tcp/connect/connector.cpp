#include "plugins/transport-tcp/connect/connector.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace tessera::tcp {
namespace {

using namespace std::chrono_literals;

constexpr Time kHeadStart = 20ms;
// The system sends a second SYN after 1 s, and then backs off, so that it would miss the end of an outage.
constexpr Time kLongestCall = 2s;
constexpr Time kShortestPause = 1ms;
constexpr Time kPromptAnswer = 1s;
// A callee with many silent callers may hang up on a genuine one now and then.
constexpr int kMostHangUps = 3;

}  // namespace

Connector::Connector(Context& context, Contact& contact, std::size_t rail, Serials& serials,
                     const std::vector<Endpoint>& candidates, Time first_pause)
    : context_(context), contact_(contact), rail_(rail), serials_(serials) {
  // Calls side by side share a serial, so that the callee keeps the first.
  ++serials_.made;
  Time due = context_.clock.now() + first_pause;
  for (const Endpoint& endpoint : candidates) {
    attempts_.push_back({.endpoint = endpoint, .due = due, .pause = std::max(first_pause, kShortestPause)});
    due += kHeadStart;
  }
  context_.progress_thread.hurry();
}

std::optional<Connector::Success> Connector::advance(const Effort& effort) {
  effort_ = effort;
  for (Attempt& attempt : attempts_) {
    try {
      if (std::optional<Success> success = advance(attempt)) return success;
    } catch (const std::system_error& failure) {
      if (is_refusal(failure.code()) ? !effort.is_refusal_final : may_pass(failure.code())) {
        retry(attempt, failure.what());
      } else {
        give_up(attempt, failure.what());
      }
    } catch (const std::runtime_error& failure) {
      give_up(attempt, failure.what());
    }
  }
  return std::nullopt;
}

bool Connector::is_hopeless() const { return std::ranges::all_of(attempts_, &Attempt::is_hopeless); }

bool Connector::has_said_hello() const {
  return std::ranges::any_of(attempts_, [](const Attempt& attempt) { return attempt.socket.is_open(); });
}

bool Connector::awaits_stopped_peer() const {
  return std::ranges::any_of(attempts_, [now = context_.clock.now()](const Attempt& attempt) {
    return attempt.socket.is_open() && now - attempt.due > kPromptAnswer &&
           unacknowledged_bytes(attempt.socket.handle()) == 0;
  });
}

std::string Connector::failures() const {
  std::string text;
  for (const Attempt& attempt : attempts_) {
    text += (text.empty() ? "to " : "; to ") + contact_.describe(attempt.endpoint) + ": " + attempt.failure;
  }
  return text;
}

const Key& Connector::key_of(const Hello& hello) const {
  return hello.proves_callers_key != 0 ? context_.key : *contact_.key;
}

std::optional<Connector::Success> Connector::advance(Attempt& attempt) {
  if (attempt.socket.is_open()) return read_welcome(attempt);
  const Time now = context_.clock.now();
  if (!attempt.call) {
    if (attempt.is_hopeless || now < attempt.due) return std::nullopt;
    attempt.due = now;
    attempt.call = context_.network.call(attempt.endpoint, contact_.token);
    context_.progress_thread.hurry();
  }
  if (std::optional<Network::Connected> connected = attempt.call->finish()) {
    say_hello(attempt, std::move(*connected));
  } else if (now - attempt.due >= kLongestCall) {
    retry(attempt, "no answer");
  }
  return std::nullopt;
}

void Connector::say_hello(Attempt& attempt, Network::Connected connected) {
  attempt.call.reset();
  attempt.socket = std::move(connected.socket);
  attempt.welcome = {};
  attempt.due = context_.clock.now();
  const Endpoint back = return_endpoint(context_.own_address, connected.local_ip).value_or(Endpoint{});
  attempt.hello = {.caller = context_.self,
                   .callers_stream = contact_.own_stream,
                   .callees_stream = contact_.peers_stream,
                   .serial = serials_.made,
                   .answered = serials_.accepted,
                   .return_ip = back.ip,
                   .return_port = back.port,
                   .rail = static_cast<std::uint8_t>(rail_),
                   .protection = contact_.protection,
                   .proves_callers_key = contact_.key ? 0U : 1U,
                   .share = attempt.exchange.emplace(contact_.protection).share()};
  attempt.hello.sign(key_of(attempt.hello), contact_.name, attempt.endpoint.ip);
  if (contact_.protection != Protection::local) end_when_silent(attempt.socket.handle(), context_.options.silence());
  if (!send_greeting(attempt.socket.handle(), attempt.hello)) return retry(attempt, "reset during the handshake");
  attempt.socket.watch({.reading = true}, contact_.token);
  context_.progress_thread.hurry();
}

std::optional<Connector::Success> Connector::read_welcome(Attempt& attempt) {
  const IoResult result = attempt.welcome.read_from(attempt.socket.handle());
  if (result.has_ended) {
    const std::string failure = result.reason() + " during the handshake";
    if (result.error == 0 && ++attempt.hang_ups > kMostHangUps) throw std::runtime_error(failure);
    retry(attempt, failure);
  }
  if (!attempt.welcome.is_whole()) return std::nullopt;

  const Welcome& welcome = attempt.welcome.get();
  const Key& key = key_of(attempt.hello);
  if (!welcome.is_genuine(key, attempt.hello)) throw std::runtime_error("another program answers there");
  if (welcome.verdict == Welcome::Verdict::crossed) {
    retry(attempt, "its own call did not come");
    return std::nullopt;
  }
  if (welcome.verdict == Welcome::Verdict::disagrees) throw std::runtime_error("it has another tcp.encryption");
  if (welcome.verdict != Welcome::Verdict::accepted) throw std::runtime_error("it has dropped this process");
  const std::optional<TrafficKeys> keys = attempt.exchange->finish(key, welcome.share, welcome);
  if (!keys) throw std::runtime_error("its key share is not valid");
  Cipher outgoing(attempt.hello.protection, keys->from_caller);
  Cipher incoming(attempt.hello.protection, keys->from_callee);
  contact_.peers_stream = welcome.callees_stream;
  return Success{{std::move(attempt.socket), rail_, std::move(outgoing), std::move(incoming)},
                 attempt.endpoint,
                 attempt.hello.serial};
}

void Connector::retry(Attempt& attempt, std::string failure) {
  // The callee may have accepted that serial.
  if (attempt.socket.is_open()) ++serials_.made;
  attempt.call.reset();
  attempt.socket = {};
  attempt.failure = std::move(failure);
  attempt.due = std::max(attempt.due + attempt.pause, context_.clock.now());
  attempt.pause = std::min(2 * attempt.pause, effort_.longest_pause);
  context_.progress_thread.hurry();
}

void Connector::give_up(Attempt& attempt, std::string failure) {
  retry(attempt, std::move(failure));
  attempt.is_hopeless = true;
}

}  // namespace tessera::tcp
