// Shared memory between the processes of one user on one machine.
#include <tessera/transport.hpp>

#include <algorithm>

#include "foreign_peers.hpp"
#include "link.hpp"
#include "receiver.hpp"
#include "regions.hpp"

namespace tessera::shm {
namespace {

constexpr unsigned kPollsPerClockReading = 1024;
// Few, since a program that calls MPI_Test may compute for long between polls.
constexpr unsigned kPollsPerWatch = 16;
constexpr std::chrono::milliseconds kTimeBetweenReviews{100};

class Transport {
 public:
  static constexpr const char* kName = "shm";
  static constexpr const char* kSummary = "shared memory within a node";
  static constexpr tessera_setting kSettings[] = {
      {"eager", TESSERA_SETTING_BYTES, "bytes", "256KiB",
       "larger messages wait for their receive, as do all single copies; at most half a ring"},
      {"fragment", TESSERA_SETTING_BYTES, "bytes", "32KiB",
       "the largest pieces in which longer messages pass through a ring"},
      {"direct_copy", TESSERA_SETTING_BOOLEAN, "", "true",
       "copy large messages straight between processes, where the system allows it"},
  };

  using Link = shm::Link;
  using Memory = Key;

  Transport(plugin::Host host, const tessera_transport_setup& setup)
      : events_(*setup.events),
        receiver_(identify_self(setup), setup,
                  [this](tessera_process name, const char* failure) { on_end(name, failure); }),
        node_(node_identity() + ','),
        address_(node_ + receiver_.locator()),
        fragment_bytes_(static_cast<std::size_t>(host.number("shm.fragment"))) {
    sender_.uses_single_copy = host.number("shm.direct_copy") != 0 && !is_memory_checked();
    sender_.is_oversubscribed = setup.crowded != 0;
    sender_.eager_bytes = static_cast<std::size_t>(host.number("shm.eager"));
    if (const auto launcher = host.fact(TESSERA_FACT_LAUNCHER_PROCESS); launcher && sender_.uses_single_copy) {
      permit_copies_by_descendants_of(static_cast<std::uint32_t>(std::stoul(std::string(*launcher))));
    }
  }

  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;

  // Our own job's processes end with us, and have no use for the numbers and rings that we hold.
  ~Transport() {
    for (const auto& [name, link] : sender_.links) {
      if (!sender_.is_of_own_job(name)) link->end(RecordKind::close);
    }
    receiver_.inbox().is_closed.store(1);
  }

  const std::string& address() const { return address_; }

  bool reaches(std::string_view address) const {
    return address.starts_with(node_) && MemoryFile::can_open(locator_in(address));
  }

  Link& connect(tessera_process name, std::string_view address, tessera_link_limits& limits) {
    auto made = std::make_unique<Link>(sender_, MemoryFile(locator_in(address)), name);
    Link& link = *(sender_.links[name] = std::move(made));
    if (!sender_.is_of_own_job(name)) {
      foreign_peers_.add(link, locator_in(address));
      request_check();
    }
    limits.frame =
        std::clamp<std::size_t>(fragment_bytes_ + TESSERA_FRAME_PREFIX, TESSERA_FRAME_MIN, link.largest_frame());
    limits.eager = link.eager_bytes();
    limits.smallest_piece = 4 << 10;
    limits.capabilities =
        TESSERA_LINK_SHARED_MEMORY | (sender_.uses_single_copy ? TESSERA_LINK_GET | TESSERA_LINK_PUT : 0);
    limits.blocking_get = 32 << 10;
    limits.nonblocking_get = 64 << 10;
    return link;
  }

  void disconnect(tessera_process name) {
    receiver_.mute(name);
    foreign_peers_.remove(name);
    if (const auto link = sender_.links.extract(name)) link.mapped()->fail();
    sender_.cells.erase(name);
    request_check();
  }

  Key& register_memory(void* data, std::size_t size, std::uint32_t access, tessera_key& key) {
    Key& registered = sender_.registrations.add(data, size, access);
    registered.publish_in(receiver_.segment());
    key = std::bit_cast<tessera_key>(registered);
    return registered;
  }

  void deregister_memory(Key& key) {
    sender_.registrations.remove(key);
    key.publish_in(receiver_.segment());
  }

  bool poll() {
    const bool found = receiver_.poll();
    if (!sender_.ring_leases.empty() && ++polls_ % kPollsPerClockReading == 0) review_leases();
    if (!foreign_peers_.is_empty() && ++watch_polls_ % kPollsPerWatch == 0 && foreign_peers_.is_check_due())
      is_check_due_ = true;
    if (is_check_due_ && check_peers()) [[unlikely]] {
      return true;
    }
    return (!sender_.full_links.empty() && reopen_links()) || found;
  }

  bool arm(tessera_wait& wait) {
    if (!sender_.ring_leases.empty()) review_leases();
    wait = {sender_.doorbell.handle(), foreign_peers_.longest_sleep_ms()};
    sender_.is_armed = true;
    receiver_.inbox().is_asleep.store(1);
    for (Link* link : sender_.full_links) link->ask_for_wake_up();
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (sender_.identity.has_heavy_fence != 0) heavy_fence();
    return !is_check_due_ && !receiver_.has_work() &&
           std::none_of(sender_.full_links.begin(), sender_.full_links.end(),
                        [](Link* link) { return link->has_room_again(); });
  }

  void disarm() {
    sender_.is_armed = false;
    receiver_.inbox().is_asleep.store(0, std::memory_order_relaxed);
    sender_.doorbell.clear();
    if (foreign_peers_.is_check_due()) is_check_due_ = true;
  }

  plugin::Region share(std::size_t size) {
    const Regions::Shared shared = regions_.share(size, receiver_.inbox().regions);
    return {shared.memory, node_ + shared.locator};
  }

  void* attach(std::string_view name, std::size_t size) {
    if (!name.starts_with(node_)) throw std::runtime_error("the shared memory belongs to another node");
    return regions_.attach(locator_in(name), size);
  }

  void detach(const void* memory) { regions_.detach(memory, receiver_.inbox().regions); }

 private:
  // On an oversubscribed node ranks sleep too often for the heavy fence, which interrupts every core, to pay.
  Sender& identify_self(const tessera_transport_setup& setup) {
    const bool has_heavy_fence = setup.crowded == 0 && setup.local_ranks > 1 && enable_heavy_fence();
    sender_.identity = {setup.self, sender_.doorbell.number(), process_id_namespace().value_or(0), own_process_id(),
                        has_heavy_fence ? 1U : 0U};
    return sender_;
  }

  std::string_view locator_in(std::string_view address) const { return address.substr(node_.size()); }

  void request_check() {
    is_check_due_ = true;
    sender_.wake_own_sleeper();
  }

  // Returns whether any has ended.
  bool check_peers() {
    is_check_due_ = false;
    receiver_.dismiss_dead();
    const std::vector<ForeignPeers::Ended> ended = foreign_peers_.find_ended();
    for (const ForeignPeers::Ended& peer : ended) {
      receiver_.dismiss(peer.name);  // This may find its last record, and report the end.
      if (foreign_peers_.remove(peer.name))
        on_end(peer.name, peer.has_closed ? nullptr : "it has ended without MPI_Finalize");
    }
    return !ended.empty();
  }

  void on_end(tessera_process name, const char* failure) {
    foreign_peers_.remove(name);
    if (const auto link = sender_.links.find(name); link != sender_.links.end()) {
      failure != nullptr ? link->second->fail() : link->second->retire();
    }
    tessera_peer* const peer = events_.identify(events_.context, name);
    if (failure != nullptr) return events_.failed(peer, failure);
    if (events_.closed != nullptr) events_.closed(peer);
  }

  void review_leases() {
    const Clock::time_point now = Clock::now();
    if (now < next_review_) return;
    next_review_ = now + kTimeBetweenReviews;
    std::erase_if(sender_.ring_leases, [](Link* link) { return link->review_lease(); });
  }

  // A `writable` handler may fill links again, so the list is read by index.
  bool reopen_links() {
    bool found = false;
    for (std::size_t i = sender_.full_links.size(); i-- > 0;) {
      Link* link = sender_.full_links[i];
      if (!link->has_room_again()) continue;
      sender_.full_links.erase(sender_.full_links.begin() + static_cast<std::ptrdiff_t>(i));
      link->forget_fullness();
      events_.writable(events_.identify(events_.context, link->name()));
      found = true;
    }
    return found;
  }

  const tessera_transport_events& events_;
  Sender sender_;
  Receiver receiver_;
  std::string node_;
  std::string address_;
  std::size_t fragment_bytes_;
  Regions regions_;
  ForeignPeers foreign_peers_;
  bool is_check_due_ = false;
  unsigned polls_ = 0;
  unsigned watch_polls_ = 0;
  Clock::time_point next_review_;
};

}  // namespace
}  // namespace tessera::shm

TESSERA_TRANSPORT(tessera::shm::Transport)
