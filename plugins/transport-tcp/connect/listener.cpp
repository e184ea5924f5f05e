#include "plugins/transport-tcp/connect/listener.hpp"

#include <algorithm>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace tessera::tcp {
namespace {

// No deadline applies to a silent caller, who may be a rank that is stopped. Only their number is limited: to the
// job's ranks, and so many more.
constexpr std::size_t kMostSilentCallers = 256;
constexpr int kMostAcceptedAtOnce = 64;

PortRange parse_ports(const std::string& text) {
  if (text == "any") return {};
  const auto port_from = [&](std::size_t at) { return static_cast<std::uint16_t>(std::stoul(text.substr(at))); };
  const std::size_t dash = text.find('-');
  return {port_from(0), port_from(dash == std::string::npos ? 0 : dash + 1)};
}

bool may_be_hello(const Arriving<Hello>& hello) {
  const auto known = static_cast<std::ptrdiff_t>(std::min(hello.arrived(), Hello::kMagic.size()));
  return std::equal(Hello::kMagic.begin(), Hello::kMagic.begin() + known, hello.get().magic.begin());
}

}  // namespace

void Caller::turn_away(Welcome::Verdict verdict) const {
  Welcome welcome{verdict};
  welcome.sign(key, hello);
  send_greeting(connected.socket.handle(), welcome);
}

Listener::Listener(Context& context, PeerKeys peer_keys)
    : context_(context),
      peer_keys_(std::move(peer_keys)),
      most_silent_(kMostSilentCallers +
                   std::stoul(std::string(context.host.fact(TESSERA_FACT_JOB_SIZE).value_or("0")))) {}

void Listener::listen(const Offer& offer, const std::string& ports, Address& address) {
  try {
    listen_in(offer, parse_ports(ports), address);
  } catch (const std::system_error& failure) {
    if (failure.code() != std::errc::address_in_use) {
      throw std::runtime_error("cannot listen (tcp.ports is " + ports + "): " + failure.code().message() + ".");
    }
    throw std::runtime_error("no port of tcp.ports (" + ports + ") is free. Each rank on a node needs one of its own.");
  }
}

void Listener::listen_in(const Offer& offer, PortRange ports, Address& address) {
  Network& network = context_.network;
  const bool has_v6 = !std::ranges::all_of(offer.ips, &Ip::is_v4) || !std::ranges::all_of(offer.rails, &Ip::is_v4);
  const std::uint16_t common = offer.is_exclusive ? 0 : network.listen_everywhere(has_v6, ports, context_.self, this);
  const auto endpoint_at = [&](const Ip& ip) {
    const auto known = std::ranges::find(address.endpoints, ip, &Endpoint::ip);
    if (known != address.endpoints.end()) return *known;
    return Endpoint{ip, offer.is_exclusive ? network.listen_at(ip, ports, context_.self, this) : common};
  };
  for (const Ip& ip : offer.ips) address.endpoints.push_back(endpoint_at(ip));
  for (const Ip& ip : offer.rails) address.rails.push_back(endpoint_at(ip));
}

std::vector<Caller> Listener::admit() {
  for (Unproven& caller : std::exchange(silent_, {})) examine(std::move(caller));
  try {
    accept_some();
  } catch (const std::system_error& failure) {
    if (silent_.empty()) {
      // Being refused ends the callers' wait, and so the job.
      context_.host.log(TESSERA_LOG_ERROR, std::string("tcp: cannot accept a connection: ") + failure.what());
      context_.network.stop_listening();
      context_.progress_thread.hurry();
    } else {
      silent_.pop_front();
    }
  }
  return std::exchange(admitted_, {});
}

void Listener::accept_some() {
  for (int i = 0; i < kMostAcceptedAtOnce; ++i) {
    std::optional<Network::Connected> accepted = context_.network.accept();
    if (!accepted) break;
    context_.progress_thread.hurry();
    examine({std::move(*accepted)});
    if (silent_.size() <= most_silent_) continue;
    // The oldest is read once more, and dropped if it is still silent.
    Unproven oldest = std::move(silent_.front());
    silent_.pop_front();
    examine(std::move(oldest));
    if (silent_.size() == most_silent_ + 1) silent_.pop_back();
  }
}

void Listener::examine(Unproven caller) {
  if (caller.hello.read_from(caller.connected.socket.handle()).has_ended) return;
  if (!caller.hello.is_whole() && may_be_hello(caller.hello)) {
    caller.connected.socket.watch({.reading = true}, this);
    silent_.push_back(std::move(caller));
    return;
  }
  const Hello& hello = caller.hello.get();
  const std::optional<Key> key = hello.proves_callers_key != 0 ? peer_keys_(hello.caller) : context_.key;
  if (caller.hello.is_whole() && key && hello.is_genuine(*key, context_.self, caller.connected.local_ip) &&
      is_first_use(hello)) {
    admitted_.push_back({std::move(caller.connected), hello, *key});
  } else {
    context_.host.log(TESSERA_LOG_INFO, "tcp: dropped a connection that did not prove this rank's key");
  }
}

// These 8 bytes are all that outlasts a peer's `disconnect`. Without them, its Hello could then be replayed.
bool Listener::is_first_use(const Hello& hello) {
  const auto place = std::ranges::lower_bound(used_nonces_, hello.nonce);
  if (place != used_nonces_.end() && *place == hello.nonce) return false;
  used_nonces_.insert(place, hello.nonce);
  return true;
}

}  // namespace tessera::tcp
