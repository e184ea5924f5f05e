// TCP, between nodes or within one.
#include <tessera/transport.hpp>

#include <algorithm>
#include <stdexcept>

#include "plugins/transport-tcp/link_table.hpp"
#include "support/os/short_sleep.hpp"

namespace tessera::tcp {
namespace {

constexpr unsigned kMostPollsPerSweep = 16;
constexpr std::chrono::microseconds kShortestClosingPause{100};
constexpr std::chrono::microseconds kLongestClosingPause{16'000};
constexpr std::size_t kHostHeaderBytes = 64;

class Transport {
 public:
  static constexpr const char* kName = "tcp";
  static constexpr const char* kSummary = "TCP over IPv4 or IPv6, encrypted between nodes";
  static constexpr const auto& kSettings = kTcpSettings;

  using Link = tcp::Link;

  Transport(plugin::Host host, const tessera_transport_setup& setup)
      : host_(host),
        context_(host, setup.self),
        shared_{*setup.events},
        links_(context_, shared_),
        limits_{std::clamp<std::size_t>(static_cast<std::size_t>(host.number("tcp.fragment")) + kHostHeaderBytes,
                                        TESSERA_FRAME_MIN, kLargestFrame),
                context_.options.eager_bytes},
        is_oversubscribed_(setup.crowded != 0) {
    context_.own_address = bare_address();
    const std::optional<std::string_view> node_addresses = host.fact(TESSERA_FACT_NODE_ADDRESSES);
    const bool is_alone = node_addresses == "";
    const bool is_private = is_alone && host.list("tcp.interfaces").empty();
    const Offer offer = is_private ? Offer{{Ip::loopback()}, true} : wide_offer(node_addresses.value_or(""));
    try {
      address_ = listen(offer);
      if (!is_private) public_address_ = address_;
    } catch (const std::runtime_error& failure) {
      // A job on one node will probably never need it.
      if (!is_alone) throw;
      listening_failure_ = failure.what();
      address_ = context_.own_address.text();
    }
  }

  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;

  // What was sent must arrive, however long its receiver computes. Only a node that no longer answers ends the wait.
  ~Transport() {
    context_.progress_thread.stop();
    for (auto pause = kShortestClosingPause; !links_.continue_closing();
         pause = std::min(2 * pause, kLongestClosingPause)) {
      short_sleep(pause);
    }
  }

  const std::string& address() const { return address_; }

  const std::string& public_address() {
    if (public_address_.empty()) public_address_ = listen(wide_offer(""));
    return public_address_;
  }

  static bool reaches(std::string_view address) { return Address::parse(address).has_value(); }

  Link& connect(tessera_process name, std::string_view address, tessera_link_limits& limits) {
    const std::optional<Address> peer = Address::parse(address);
    if (!peer) throw std::runtime_error("its TCP address is malformed");
    const ProgressThread::Lock lock(context_.progress_thread);
    if (peer->endpoints.empty() && !links_.knows(name)) {
      throw std::runtime_error(
          "it could not listen for TCP connections: " +
          (listening_failure_.empty() ? "is tcp.ports wide enough for one port a rank?" : listening_failure_));
    }
    if (!listening_failure_.empty()) start_progress_thread();
    limits = limits_;
    return links_.connect(name, *peer);
  }

  void disconnect(tessera_process name) {
    const ProgressThread::Lock lock(context_.progress_thread);
    const std::unique_ptr<Link> link = links_.remove(name);
    for (auto* list : {&shared_.coalescing, &shared_.unacknowledged}) std::erase(*list, link.get());
    if (hot_ == link.get()) hot_ = nullptr;
  }

  // The next message often comes from the socket that was last heard from, and reading that at once saves asking the
  // poller. The more often in a row that guess has been right, the more rarely the poller is asked about the others.
  bool poll() {
    if (context_.is_armed)
      throw std::logic_error("the host has polled between arm and disarm, which can lose a wake-up");
    const ProgressThread::Lock lock(context_.progress_thread);
    end_coalescing();
    acknowledge_coalesced(false);
    if (hot_ == nullptr || ++polls_since_sweep_ > streak_ || links_.has_news()) {
      if (sweep()) return true;
      if (hot_ == nullptr || !hot_->is_always_pulled()) return false;
    }
    if (!hot_->pull()) return false;
    heard_from(*hot_);
    return true;
  }

  bool arm(tessera_wait& wait) {
    const ProgressThread::Lock lock(context_.progress_thread);
    context_.is_armed = true;
    acknowledge_coalesced(true);
    if (hot_ != nullptr) hot_->set_always_pulled(false);
    wait = {context_.poller.wait_handle(), -1};
    return !links_.has_news();
  }

  void disarm() {
    const ProgressThread::Lock lock(context_.progress_thread);
    context_.is_armed = false;
    polls_since_sweep_ = kMostPollsPerSweep;
  }

 private:
  Address bare_address() const {
    return {.key = context_.key,
            .node = std::string(host_.fact(TESSERA_FACT_NODE_NAME).value_or("")),
            .encryption = context_.options.encryption,
            .has_fast_aes = has_aes_instructions(),
            .allows_coalescing = can_acknowledge_at_once(),
            .loses_input_at_reset = loses_input_at_reset()};
  }

  Offer wide_offer(std::string_view node_addresses) const {
    Offer offer = choose_offer(host_.list("tcp.interfaces"), plugin::Host::split(node_addresses));
    const RailChoice rails = choose_rails(host_.list("tcp.rails"));
    for (const std::string& rule : rails.unmatched) {
      host_.log(TESSERA_LOG_WARNING,
                "tcp: \"" + rule + "\" in tcp.rails matches no interface of this node that is up.");
    }
    offer.rails = rails.ips;
    return offer;
  }

  std::string listen(const Offer& offer) {
    const ProgressThread::Lock lock(context_.progress_thread);
    Address address = bare_address();
    links_.listener().listen(offer, std::string(host_.text("tcp.ports")), address);
    start_progress_thread();
    context_.own_address = address;
    return address.text();
  }

  void start_progress_thread() {
    context_.progress_thread.start([this] { return links_.progress_round(); });
  }

  void end_coalescing() {
    ++shared_.polls;
    for (Link* link : shared_.coalescing) link->end_coalescing();
    shared_.coalescing.clear();
  }

  void acknowledge_coalesced(bool must) {
    std::erase_if(shared_.unacknowledged, [must](Link* link) { return link->acknowledge_coalesced(must); });
  }

  // Where ranks outnumber cores, a poll that misses a message yields the core, so every poll looks at all sockets.
  void heard_from(Link& link) {
    streak_ = &link == hot_ ? std::min(streak_ + 1, kMostPollsPerSweep) : 0;
    Link* const was_hot = std::exchange(hot_, link.stream() != nullptr && !is_oversubscribed_ ? &link : nullptr);
    if (was_hot != nullptr) was_hot->set_always_pulled(was_hot == hot_ && streak_ == kMostPollsPerSweep);
  }

  bool sweep() {
    polls_since_sweep_ = 0;
    const std::span<void* const> ready = context_.poller.ready();
    // Callers come first, since a call may explain why its maker has closed ours.
    if (ready.size() == Poller::kMostReady || std::ranges::count(ready, &links_.listener()) > 0) links_.admit_callers();
    const bool has_news = links_.has_news();
    if (has_news) {
      for (Link* link : links_.take_news()) link->serve();
    }
    for (void* token : ready) {
      if (token == &links_.listener()) continue;
      Link& link = *static_cast<Link*>(token);
      link.serve();
      heard_from(link);
    }
    return !ready.empty() || has_news;
  }

  plugin::Host host_;
  Context context_;
  LinkContext shared_;
  LinkTable links_;
  tessera_link_limits limits_;
  bool is_oversubscribed_;
  std::string address_;
  std::string public_address_;
  std::string listening_failure_;

  Link* hot_ = nullptr;
  unsigned streak_ = 0;
  unsigned polls_since_sweep_ = 0;
};

}  // namespace
}  // namespace tessera::tcp

TESSERA_TRANSPORT(tessera::tcp::Transport)
