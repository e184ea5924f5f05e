// TCP, between nodes or within one.
#include <tessera/transport.hpp>

#include <algorithm>
#include <stdexcept>
#include <thread>
#include <unordered_map>

#include "plugins/transport-tcp/connect/listener.hpp"
#include "plugins/transport-tcp/link.hpp"

namespace tessera::tcp {
namespace {

using std::chrono::milliseconds;

constexpr unsigned kMostPollsPerSweep = 16;
constexpr unsigned kSweepsPerClockReading = 256;
// No event tells that a Hello has been acknowledged. The time between looks doubles.
constexpr milliseconds kFirstConnectTick{1};
constexpr milliseconds kLongestConnectTick{100};
constexpr milliseconds kLivenessTick{2000};
constexpr milliseconds kLongestClosingPause{16};
constexpr std::size_t kHostHeaderBytes = 64;
constexpr std::int64_t kLongestTimeoutS = 1'000'000;

int seconds_in(plugin::Host host, const char* setting) {
  return static_cast<int>(std::min(host.number(setting), kLongestTimeoutS));
}

class Transport {
 public:
  static constexpr const char* kName = "tcp";
  static constexpr const char* kSummary = "TCP over IPv4 or IPv6, between nodes";
  static constexpr tessera_setting kSettings[] = {
      {"interfaces", TESSERA_SETTING_LIST, "", "",
       "the networks to use, by name or subnet, such as eth1, ib* or 10.0.0.0/8; ^docker0 means all but that"},
      {"ports", TESSERA_SETTING_PORT_RANGE, "", "any", "the ports on which ranks listen, one for each rank on a node"},
      {"connect_timeout", TESSERA_SETTING_INTEGER, "seconds", "10",
       "how long another node may take to accept a connection; 0 leaves it to the system"},
      {"link_timeout", TESSERA_SETTING_INTEGER, "seconds", "25",
       "how long another node may be silent before its link counts as broken; 0 leaves it to the system"},
      {"eager", TESSERA_SETTING_BYTES, "bytes", "512KiB", "larger messages wait for their receive"},
      // With its headers, such a piece still fits three packets, of the 64 KiB that the system handles as one.
      {"fragment", TESSERA_SETTING_BYTES, "bytes", "190KiB",
       "the pieces in which scattered data is sent; up to 192KiB"},
      {"congestion", TESSERA_SETTING_TEXT, "", "auto",
       "Linux's congestion control: a name, system, or auto for the system's unless that is BBR"},
  };

  using Link = tcp::Link;

  Transport(plugin::Host host, const tessera_transport_setup& setup)
      : host_(host),
        context_(setup, std::chrono::seconds(seconds_in(host, "tcp.connect_timeout")),
                 {seconds_in(host, "tcp.link_timeout"), std::string(host.text("tcp.congestion"))},
                 static_cast<std::size_t>(host.number("tcp.eager"))),
        listener_(context_, host),
        limits_{std::clamp<std::size_t>(static_cast<std::size_t>(host.number("tcp.fragment")) + kHostHeaderBytes,
                                        TESSERA_FRAME_MIN, kLargestFrame),
                context_.eager_bytes},
        is_oversubscribed_(setup.crowded != 0) {
    context_.admit_callers = [this] { admit_callers(); };
    const std::optional<std::string_view> node_addresses = host.fact(TESSERA_FACT_NODE_ADDRESSES);
    const std::vector<std::string> rules = host.list("tcp.interfaces");
    const bool is_alone = node_addresses == "";
    const bool is_private = is_alone && rules.empty();
    const Offer offer = is_private ? Offer{{Ip::loopback()}, true}
                                   : choose_offer(rules, plugin::Host::split(node_addresses.value_or("")));
    try {
      address_ = listen(offer);
      if (!is_private) public_address_ = address_;
    } catch (const std::runtime_error& failure) {
      // A job on one node will probably never need it.
      if (!is_alone) throw;
      listening_failure_ = failure.what();
      address_ = Address{context_.key}.text();
    }
  }

  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;

  // What was sent must arrive, however long its receiver computes. Only a node that no longer answers ends the wait.
  // Links stay in the table when they have closed: a new one would answer a crossed call as if nothing had been sent.
  ~Transport() {
    for (milliseconds pause{1};; pause = std::min(2 * pause, kLongestClosingPause)) {
      admit_callers();
      bool are_closed = true;
      for (const auto& entry : links_) are_closed = entry.second->continue_closing() && are_closed;
      if (are_closed) break;
      std::this_thread::sleep_for(pause);
    }
  }

  const std::string& address() const { return address_; }

  const std::string& public_address() {
    if (public_address_.empty()) public_address_ = listen(choose_offer(host_.list("tcp.interfaces"), {}));
    return public_address_;
  }

  static bool reaches(std::string_view address) { return Address::parse(address).has_value(); }

  Link& connect(tessera_process name, std::string_view address, tessera_link_limits& limits) {
    const std::optional<Address> peer_address = Address::parse(address);
    if (!peer_address) throw std::runtime_error("its TCP address is malformed");
    Link& link = link_to(name);
    if (peer_address->endpoints.empty() && !link.is_flowing()) {
      throw std::runtime_error(
          "it could not listen for TCP connections: " +
          (listening_failure_.empty() ? "is tcp.ports wide enough for one port a rank?" : listening_failure_));
    }
    link.call(*peer_address, own_addresses_);
    if (link.is_connecting()) connecting_.push_back(&link);
    connect_tick_ = link.is_connecting() ? kFirstConnectTick : connect_tick_;
    next_tick_ = std::min(next_tick_, Clock::now() + connect_tick_);
    if (is_armed_) context_.poller.wake();
    limits = limits_;
    return link;
  }

  void disconnect(tessera_process name) {
    admit_callers();  // A connection of its own that still waits goes too.
    const auto entry = links_.extract(name);
    if (entry.empty()) return;
    Link* const link = entry.mapped().get();
    for (auto* list : {&connecting_, &answered_, &context_.coalescing, &context_.unacknowledged})
      std::erase(*list, link);
    if (hot_ == link) hot_ = nullptr;
  }

  // The next message often comes from the socket that was last heard from, and reading that at once saves asking the
  // poller. The more often in a row that guess has been right, the more rarely the poller is asked about the others.
  bool poll() {
    if (is_armed_) throw std::logic_error("the host has polled between arm and disarm, which can lose a wake-up");
    end_coalescing();
    acknowledge_coalesced(false);
    if (hot_ == nullptr || ++polls_since_sweep_ > streak_) {
      if (sweep()) return true;
      if (hot_ == nullptr || !hot_->is_always_pulled()) return false;
    }
    if (!hot_->pull()) return false;
    heard_from(*hot_);
    return true;
  }

  bool arm(tessera_wait& wait) {
    is_armed_ = true;
    acknowledge_coalesced(true);
    if (hot_ != nullptr) hot_->set_always_pulled(false);
    wait = {context_.poller.wait_handle(), -1};
    if (!answered_.empty()) return false;
    if (next_tick_ == Clock::time_point::max()) return true;
    wait.timeout_ms = static_cast<std::int32_t>(std::chrono::ceil<milliseconds>(next_tick_ - Clock::now()).count());
    if (wait.timeout_ms > 0) return true;
    wait.timeout_ms = 0;
    return false;
  }

  void disarm() {
    is_armed_ = false;
    polls_since_sweep_ = kMostPollsPerSweep;
    sweeps_ = 0;
  }

 private:
  std::string listen(const Offer& offer) {
    own_addresses_ = offer.ips;
    const std::string node(host_.fact(TESSERA_FACT_NODE_NAME).value_or(""));
    return Address{context_.key, node, listener_.listen(offer, std::string(host_.text("tcp.ports"))),
                   can_acknowledge_at_once()}
        .text();
  }

  void end_coalescing() {
    ++context_.polls;
    for (Link* link : context_.coalescing) link->end_coalescing();
    context_.coalescing.clear();
  }

  void acknowledge_coalesced(bool must) {
    std::erase_if(context_.unacknowledged, [must](Link* link) { return link->acknowledge_coalesced(must); });
  }

  Link& link_to(tessera_process name) {
    std::unique_ptr<Link>& link = links_[name];
    if (!link) link = std::make_unique<Link>(context_, name);
    return *link;
  }

  void admit_callers() {
    for (Listener::Caller& caller : listener_.admit()) {
      Link& link = link_to(caller.hello.get().caller);
      link.answer(std::move(caller.socket), caller.hello.get());
      answered_.push_back(&link);
      polls_since_sweep_ = kMostPollsPerSweep;
      next_tick_ = std::min(next_tick_, Clock::now() + kLivenessTick);
      if (is_armed_) context_.poller.wake();
    }
  }

  // Where ranks outnumber cores, a poll that misses a message yields the core, so every poll looks at all sockets.
  void heard_from(Link& link) {
    streak_ = &link == hot_ ? std::min(streak_ + 1, kMostPollsPerSweep) : 0;
    Link* const was_hot = std::exchange(hot_, link.is_flowing() && !is_oversubscribed_ ? &link : nullptr);
    if (was_hot != nullptr) was_hot->set_always_pulled(was_hot == hot_ && streak_ == kMostPollsPerSweep);
  }

  bool sweep() {
    polls_since_sweep_ = 0;
    const std::span<void* const> ready = context_.poller.ready();
    // Callers come first, since a call may explain why its maker has closed ours.
    if (ready.size() == Poller::kMostReady || std::ranges::count(ready, &listener_) > 0 ||
        listener_.has_accepted_in_background()) {
      admit_callers();
    }
    const bool has_answered = !answered_.empty();
    for (Link* link : std::exchange(answered_, {})) link->serve();
    for (void* token : ready) {
      if (token == &listener_) continue;
      Link& link = *static_cast<Link*>(token);
      link.serve();
      heard_from(link);
    }
    const bool has_ticked = (sweeps_++ % kSweepsPerClockReading == 0 || !connecting_.empty()) && tick();
    return !ready.empty() || has_answered || has_ticked;
  }

  // Events may add links, so both loops run over copies.
  bool tick() {
    if (next_tick_ == Clock::time_point::max()) return false;
    const Clock::time_point now = Clock::now();
    if (now < next_tick_) return false;
    for (Link* link : std::vector(connecting_)) link->serve();
    std::erase_if(connecting_, [](const Link* link) { return !link->is_connecting(); });

    if (context_.link_timeout_s > 0 && now >= next_liveness_check_) {
      next_liveness_check_ = now + kLivenessTick;
      std::vector<Link*> all;
      all.reserve(links_.size());
      for (const auto& entry : links_) all.push_back(entry.second.get());
      for (Link* link : all) link->check_liveness();
    }
    connect_tick_ = std::min(2 * connect_tick_, kLongestConnectTick);
    next_tick_ = now + (connecting_.empty() ? kLivenessTick : connect_tick_);
    return true;
  }

  plugin::Host host_;
  Context context_;
  Listener listener_;
  tessera_link_limits limits_;
  bool is_oversubscribed_;
  bool is_armed_ = false;
  std::vector<Ip> own_addresses_;
  std::string address_;
  std::string public_address_;
  std::string listening_failure_;
  std::unordered_map<tessera_process, std::unique_ptr<Link>> links_;
  std::vector<Link*> connecting_;
  std::vector<Link*> answered_;  // that may now have room, and are served in the next poll
  milliseconds connect_tick_ = kLongestConnectTick;

  Link* hot_ = nullptr;
  unsigned streak_ = 0;
  unsigned polls_since_sweep_ = 0;
  unsigned sweeps_ = 0;
  Clock::time_point next_tick_ = Clock::time_point::max();
  Clock::time_point next_liveness_check_;
};

}  // namespace
}  // namespace tessera::tcp

TESSERA_TRANSPORT(tessera::tcp::Transport)
