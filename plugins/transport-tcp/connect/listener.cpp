#include "plugins/transport-tcp/connect/listener.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace tessera::tcp {
namespace {

// No deadline applies to a silent caller, who may be a rank that is computing. Only their number is limited: to the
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

Listener::Listener(Context& context, plugin::Host host)
    : context_(context),
      host_(host),
      most_silent_(kMostSilentCallers + std::stoul(std::string(host.fact(TESSERA_FACT_JOB_SIZE).value_or("0")))) {}

std::vector<Endpoint> Listener::listen(const Offer& offer, const std::string& ports) {
  try {
    return listen_in(offer, parse_ports(ports));
  } catch (const std::system_error& failure) {
    if (failure.code() != std::errc::address_in_use) {
      throw std::runtime_error("cannot listen (tcp.ports is " + ports + "): " + failure.code().message() + ".");
    }
    throw std::runtime_error("no port of tcp.ports (" + ports + ") is free. Each rank on a node needs one of its own.");
  }
}

std::vector<Endpoint> Listener::listen_in(const Offer& offer, PortRange ports) {
  Network& network = context_.network;
  guard_ = nullptr;
  const bool has_v6 = !std::ranges::all_of(offer.ips, &Ip::is_v4);
  const std::uint16_t common = offer.is_exclusive ? 0 : network.listen_everywhere(has_v6, ports, context_.self, this);
  std::vector<Endpoint> endpoints;
  endpoints.reserve(offer.ips.size());
  for (const Ip& ip : offer.ips) {
    endpoints.push_back({ip, offer.is_exclusive ? network.listen_at(ip, ports, context_.self, this) : common});
  }
  guard_ = BacklogGuard::start(network.listeners(), [this] { return accept_in_background(); });
  return endpoints;
}

std::vector<Listener::Caller> Listener::admit() {
  const std::lock_guard lock(mutex_);
  has_accepted_in_background_ = false;
  examine_silent();
  try {
    accept_some();
  } catch (const std::system_error& failure) {
    if (silent_.empty()) {
      // Being refused ends the callers' wait, and so the job.
      host_.log(TESSERA_LOG_ERROR, std::string("tcp: cannot accept a connection: ") + failure.what());
      guard_ = nullptr;
      context_.network.stop_listening();
    } else {
      silent_.pop_front();
    }
  }
  for (; dropped_ > 0; --dropped_) {
    host_.log(TESSERA_LOG_INFO, "tcp: dropped a connection that did not prove this rank's key");
  }
  return std::exchange(admitted_, {});
}

// On the guard's thread. An error is ignored here: the rank's own thread will get it too, and report it.
bool Listener::accept_in_background() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  has_accepted_in_background_ = true;
  try {
    accept_some();
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

void Listener::examine_silent() {
  for (Caller& caller : std::exchange(silent_, {})) examine(std::move(caller));
}

void Listener::accept_some() {
  for (int i = 0; i < kMostAcceptedAtOnce; ++i) {
    std::optional<Network::Accepted> accepted = context_.network.accept();
    if (!accepted) break;
    examine({std::move(accepted->socket), accepted->called_at});
    if (silent_.size() <= most_silent_) continue;
    // The oldest is read once more, and dropped if it is still silent.
    Caller oldest = std::move(silent_.front());
    silent_.pop_front();
    examine(std::move(oldest));
    if (silent_.size() == most_silent_ + 1) silent_.pop_back();
  }
}

void Listener::examine(Caller caller) {
  if (caller.hello.read_from(caller.socket.handle()).has_ended) return;
  if (!caller.hello.is_whole() && may_be_hello(caller.hello)) {
    caller.socket.watch({.reading = true}, this);
    silent_.push_back(std::move(caller));
  } else if (caller.hello.is_whole() && caller.hello.get().is_genuine(context_.key, context_.self, caller.called_at) &&
             is_first_use(caller.hello.get())) {
    caller.socket.watch({.writing = true}, this);  // A new socket has room, so this wakes a rank that sleeps.
    admitted_.push_back(std::move(caller));
  } else {
    ++dropped_;
  }
}

// These 8 bytes are all that outlasts a peer's `disconnect`. Without them, its Hello could then be replayed.
bool Listener::is_first_use(const Hello& hello) {
  std::uint64_t start = 0;
  std::memcpy(&start, hello.proof.data(), sizeof start);
  const auto place = std::ranges::lower_bound(used_proofs_, start);
  if (place != used_proofs_.end() && *place == start) return false;
  used_proofs_.insert(place, start);
  return true;
}

}  // namespace tessera::tcp
