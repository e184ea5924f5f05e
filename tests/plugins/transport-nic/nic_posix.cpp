// A transport whose gets and puts behave like a network card's: they end in a later poll, in any order, and some are
// denied. Shared memory does the work. The setting nic.fault plants one mistake, for the conformance suite to catch.
#include <dlfcn.h>

#include <tessera/transport.hpp>

#include <map>
#include <random>
#include <stdexcept>
#include <vector>

namespace {

const tessera_transport& load_shm() {
  void* const library = dlopen(SHM_PLUGIN, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const auto entry = reinterpret_cast<decltype(&tessera_plugin_entry)>(dlsym(library, "tessera_plugin_entry"));
  return *reinterpret_cast<const tessera_transport*>(entry());
}

template <class Result>
Result& checked(Result* result, const tessera_error& error) {
  if (result == nullptr) throw std::runtime_error(error.message);
  return *result;
}

class Nic {
 public:
  static constexpr const char* kName = "nic";
  static constexpr const char* kSummary = "shared memory that completes its transfers later, for tests";
  static constexpr tessera_setting kSettings[] = {{"fault", TESSERA_SETTING_TEXT, "", "none", "the mistake to make"}};

  struct Link {
    void* reserve(std::size_t size) const { return nic.shm_.reserve(inner, size); }
    tessera_send_result commit(std::size_t size) const { return nic.shm_.commit(inner, size); }
    tessera_transfer_status get(const tessera_transfer& transfer) { return nic.start({this, nic.shm_.get, transfer}); }
    tessera_transfer_status put(const tessera_transfer& transfer) { return nic.start({this, nic.shm_.put, transfer}); }

    Nic& nic;
    tessera_process name;
    tessera_link* inner;
  };
  using Memory = tessera_memory;

  Nic(tessera::plugin::Host host, const tessera_transport_setup& setup)
      : events_(*setup.events),
        inner_events_(events_),
        fault_(host.text("nic.fault")),
        random_(1 + setup.self % (1U << TESSERA_RANK_BITS)),
        host_(host) {
    if (fault_ == "closes_early") {
      host_events = events_;
      inner_events_.deliver = close_and_deliver;
    }
    tessera_transport_setup inner = setup;
    inner.events = &inner_events_;
    tessera_error error{};
    endpoint_ = &checked(shm_.open(&inner_host_, &inner, &error), error);
    address_ = shm_.address(endpoint_);
  }
  Nic(const Nic&) = delete;
  Nic& operator=(const Nic&) = delete;
  ~Nic() { shm_.close(endpoint_); }

  const std::string& address() const { return address_; }
  bool reaches(std::string_view address) const { return shm_.reaches(endpoint_, std::string(address).c_str()) != 0; }

  Link& connect(tessera_process name, std::string_view address, tessera_link_limits& limits) {
    tessera_error error{};
    tessera_link& inner = checked(shm_.connect(endpoint_, name, std::string(address).c_str(), &limits, &error), error);
    if (fault_ != "claims_shared_memory") limits.capabilities &= ~TESSERA_LINK_SHARED_MEMORY;
    if (fault_ == "only_get") limits.capabilities &= ~TESSERA_LINK_PUT;
    if (fault_ == "only_put") limits.capabilities &= ~TESSERA_LINK_GET;
    limits.smallest_piece = 0;
    return links_.try_emplace(name, Link{*this, name, &inner}).first->second;
  }

  void disconnect(tessera_process name) {
    if (fault_ == "ignores_disconnect") return;
    std::erase_if(started_, [name](const Started& each) { return each.link->name == name; });
    links_.erase(name);
    shm_.disconnect(endpoint_, name);
  }

  Memory& register_memory(void* data, std::size_t size, std::uint32_t access, tessera_key& key) {
    if (fault_ == "ignores_access") access = TESSERA_ACCESS_GET | TESSERA_ACCESS_PUT;
    if (fault_ == "ignores_bounds") size *= 2;
    tessera_error error{};
    return checked(shm_.register_memory(endpoint_, data, size, access, &key, &error), error);
  }
  void deregister_memory(Memory& memory) {
    if (fault_ != "keeps_stale_keys") shm_.deregister_memory(endpoint_, &memory);
  }

  bool poll() {
    const bool has_transfers = !started_.empty();
    if (has_transfers && random_() % 4 == 0) finish_one();
    return shm_.poll(endpoint_) != 0 || has_transfers;
  }

  bool arm(tessera_wait& wait) {
    is_armed_ = true;
    return shm_.arm(endpoint_, &wait) != 0 && started_.empty();
  }
  void disarm() {
    is_armed_ = false;
    shm_.disarm(endpoint_);
  }

 private:
  struct Started {
    Link* link;
    decltype(tessera_transport::get) call;
    tessera_transfer transfer;

    tessera_transfer_status run() const { return call(link->inner, &transfer); }
  };

  // Nothing here could wake a thread that sleeps, so while one does, a transfer ends at once.
  tessera_transfer_status start(Started started) {
    if (fault_ == "ignores_offset") started.transfer.offset = 0;
    if (is_armed_) return started.run();
    if (random_() % 16 == 0 || fault_ == "denies_all") return TESSERA_DENIED;
    started_.push_back(started);
    return TESSERA_STARTED;
  }

  void finish_one() {
    std::swap(started_[random_() % started_.size()], started_.back());
    Started started = started_.back();
    started_.pop_back();
    const bool is_denied = random_() % 8 == 0;
    if (is_denied || fault_ == "copies_half") started.transfer.size /= 2;
    const tessera_transfer_status status = started.run();
    tessera_peer* const peer = events_.identify(events_.context, started.link->name);
    events_.completed(peer, started.transfer.id, is_denied ? TESSERA_DENIED : status);
    if (fault_ == "completes_twice") events_.completed(peer, started.transfer.id, status);
  }

  static void close_and_deliver(tessera_peer* from, const void* frame, std::size_t size) {
    host_events.closed(from);
    host_events.deliver(from, frame, size);
  }

  static inline tessera_transport_events host_events;

  const tessera_transport& shm_ = load_shm();
  const tessera_transport_events& events_;
  tessera_transport_events inner_events_;
  std::string fault_;
  std::minstd_rand random_;
  tessera::plugin::Host host_;
  // All three of shm's settings take this number.
  tessera_host inner_host_{
      .size = sizeof inner_host_,
      .context = this,
      .setting_number = [](void*, const char*) -> std::int64_t { return 32 << 10; },
      .fact =
          [](void* nic, const char* name) {
            const std::optional<std::string_view> fact = static_cast<Nic*>(nic)->host_.fact(name);
            return fact ? fact->data() : nullptr;
          },
  };
  tessera_endpoint* endpoint_ = nullptr;
  std::string address_;
  std::map<tessera_process, Link> links_;
  std::vector<Started> started_;
  bool is_armed_ = false;
};

}  // namespace

TESSERA_TRANSPORT(Nic)
