// A transport whose links are queues in this process, and that does all that transport.h allows it to: it delays,
// fills up, borrows bodies, defers and denies gets and puts, and loses peers. It fails the run if its host breaks a
// rule.
#pragma once

#include <tessera/transport.hpp>

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tests/simulator/scenario.hpp"

namespace tessera::simulator {

inline constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

class Endpoint;

// What the endpoints have in common.
struct Network {
  explicit Network(const Scenario& its_scenario);

  // The next endpoint that it opens joins this network.
  const tessera_plugin& plugin();
  // Those that have a link with it hear of that in time, and so does one other.
  void kill(int rank, int witness);

  const Scenario& scenario;
  Random random;
  std::int64_t now_ns = 0;
  std::vector<Endpoint*> endpoints;
  std::function<void()> before_poll;
  std::function<void(int rank, std::int64_t due_ns)> on_event_added;
  std::vector<std::shared_ptr<std::byte>> regions;
  std::uint64_t history = 0;  // a hash of all events and their times
  std::int64_t events = 0;

 private:
  tessera_transport table_;
};

class Endpoint {
 public:
  static constexpr const char* kName = "simulated";
  static constexpr const char* kSummary = "queues within one process";

  struct Memory {
    std::byte* data;
    std::size_t bytes;
    std::uint32_t access;
    std::uint64_t number;
  };

  class Link {
   public:
    Link(Endpoint& from, int to) : from_(from), to_(to) {}

    void* reserve(std::size_t size);
    tessera_send_result commit(std::size_t size);
    tessera_send_result send(const void* head, std::size_t head_size, const void* body, std::size_t body_size);
    tessera_transfer_status get(const tessera_transfer& transfer) { return start(transfer, TESSERA_ACCESS_GET); }
    tessera_transfer_status put(const tessera_transfer& transfer) { return start(transfer, TESSERA_ACCESS_PUT); }

   private:
    using Words = std::vector<std::uint64_t>;

    Endpoint& receiver() const;
    bool has_room();
    void carry(std::size_t bytes, std::function<void(tessera_peer* sender)> arrive);
    tessera_send_result hold_if(bool is_held);
    tessera_transfer_status start(const tessera_transfer& transfer, std::uint32_t access);
    tessera_transfer_status move(const tessera_transfer& transfer, std::uint32_t access);

    Endpoint& from_;
    int to_;
    Words reserved_;
    std::size_t bytes_under_way_ = 0;
    std::int64_t last_due_ns_ = 0;
    bool is_held_ = false;  // until `writable`
  };

  Endpoint(plugin::Host host, const tessera_transport_setup& setup);

  const std::string& address() const { return address_; }
  static bool reaches(std::string_view /*address*/) { return true; }
  Link& connect(tessera_process name, std::string_view address, tessera_link_limits& limits);
  void disconnect(tessera_process name);
  bool poll();
  bool arm(tessera_wait& wait);
  void disarm() { is_armed_ = false; }

  Memory& register_memory(void* data, std::size_t size, std::uint32_t access, tessera_key& key);
  void deregister_memory(Memory& memory) { registered_.erase(std::uint64_t{memory.number}); }
  plugin::Region share(std::size_t size);
  void* attach(std::string_view name, std::size_t size);
  void detach(void* /*memory*/) {}

  std::int64_t next_due_ns() const { return events_.empty() ? kNever : events_.begin()->first; }
  bool is_armed() const { return is_armed_; }
  bool has_registrations() const { return !registered_.empty(); }

 private:
  friend struct Network;

  struct Event {
    int peer;
    std::function<void(tessera_peer*)> raise;
  };

  void add_event(std::int64_t due_ns, int peer, std::function<void(tessera_peer*)> raise);
  void fail_later(int peer);
  std::int64_t after_latency();
  bool denies();

  Network& network_;
  const tessera_transport_events& host_;
  tessera_process first_name_;
  int rank_;
  std::string address_ = "here";
  std::map<int, Link> links_;
  std::vector<bool> is_cut_;                   // by peer: nothing more is heard of it
  std::multimap<std::int64_t, Event> events_;  // those due at one time keep their order
  std::map<std::uint64_t, Memory> registered_;
  std::uint64_t registrations_ = 0;
  bool is_armed_ = false;
  bool is_dead_ = false;
};

}  // namespace tessera::simulator
