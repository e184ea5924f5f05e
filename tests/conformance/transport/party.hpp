#pragma once

#include <tessera/transport.h>

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness.hpp"

namespace tessera::conformance {

// A frame or, if it has a body, a `send`.
struct Message {
  std::string head;
  std::optional<std::string> body;

  bool operator==(const Message& other) const { return head == other.head && body == other.body; }
};

// Bytes that depend on the seed and on their position.
std::string pattern(std::size_t size, std::uint64_t seed);

// A name that no other party has, in a job of its own.
tessera_process foreign_name();

// Plays one process: it opens the transport, keeps a backlog for each link, and fails the test when an event breaks
// the rules of transport.h.
class Party {
 public:
  struct Peer {
    Party* owner = nullptr;
    tessera_link* link = nullptr;
    tessera_link_limits limits{};
    std::deque<Message> backlog;
    std::optional<Message> pending;  // taken, but not yet gone
    bool has_room = true;
    std::vector<Message> received;
    std::optional<Message> arriving;
    std::vector<std::string> failures;
    std::map<std::uint64_t, tessera_transfer_status> transfers;  // by id; TESSERA_STARTED until `completed`
    bool has_closed = false;
    bool is_disconnected = false;

    bool is_flushed() const { return backlog.empty() && !pending; }
  };

  // Throws if the transport does not open. Without a name, it is a rank of the same job as the others.
  explicit Party(const Texts& settings = {}, Texts facts = {{TESSERA_FACT_NODE_ADDRESSES, ""}},
                 tessera_process own_name = 0);
  Party(const Party&) = delete;
  Party& operator=(const Party&) = delete;
  ~Party() { close(); }

  void close();

  tessera_process name() const { return name_; }
  const std::string& address() const { return address_; }
  tessera_endpoint* endpoint() const { return endpoint_; }
  Peer& peer(tessera_process name);
  Peer& peer(const Party& other) { return peer(other.name()); }

  // Once for each peer. Throws if the transport refuses.
  Peer& connect(tessera_process name, const std::string& address);
  Peer& connect(const Party& other) { return connect(other.name(), other.address()); }
  // Connects, and sends now or when there is room.
  void post(const Party& to, Message message) { post(connect(to), std::move(message)); }
  void post(Peer& to, Message message);

  bool poll();
  // Gives the peer's old record, which no event may name from now on.
  Peer& disconnect(tessera_process name);
  void forget_disconnected() { disconnected_.clear(); }
  // Arms, runs `meanwhile`, and waits. False if the sleep lasted all of `time`, or ended only by the plugin's timeout.
  bool sleep(std::chrono::milliseconds time, const std::function<void()>& meanwhile = {});
  // Polls until the transport is ready to sleep.
  void settle();

  const tessera_transport calls = table_under_test<tessera_transport>();
  std::function<void(Peer&)> on_message;  // runs within the event
  bool has_memory = true;                 // for `place` to give

 private:
  static Peer& event_for(tessera_peer* peer);
  static void receive(Peer& from, Message message);
  static void take_back_body(Peer& to);
  void flush(Peer& to);
  tessera_send_result offer(Peer& to, const Message& message);

  TestHost host_;
  tessera_process name_;
  tessera_transport_events events_;
  tessera_endpoint* endpoint_ = nullptr;
  std::string address_;
  std::map<tessera_process, Peer> peers_;
  std::vector<std::map<tessera_process, Peer>::node_type> disconnected_;
  bool is_polling_ = false;
};

// Opens a party as the only rank of another job.
struct ForeignParty : Party {
  explicit ForeignParty(tessera_process name = foreign_name()) : Party({}, {{TESSERA_FACT_NODE_ADDRESSES, ""}}, name) {}
};

// Polls the parties in turn until the condition holds. False if that takes longer than kPatience.
[[nodiscard]] bool poll_until(const std::vector<Party*>& parties, const std::function<bool()>& condition);

}  // namespace tessera::conformance
