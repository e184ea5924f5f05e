// Keeps the links, and hands each completion to its own. One thread uses it at a time.
#pragma once

#include <list>
#include <memory>
#include <unordered_map>
#include <vector>

#include "plugins/transport-ofi/link.hpp"

namespace tessera::ofi {

class Endpoint {
 public:
  struct Memory {
    Owned<fid_mr> region;
    std::list<Memory>::iterator place;
  };

  // Within a StartupScope. Throws.
  Endpoint(plugin::Host host, const tessera_transport_setup& setup);
  // Waits until the peers have what was sent to them, or are given up.
  ~Endpoint();

  const Context& context() const { return context_; }

  // As in transport.h.
  Link& connect(tessera_process name, const Address& address);
  void disconnect(tessera_process name);
  Memory& register_memory(void* data, std::size_t size, std::uint32_t access, tessera_key& key);
  void deregister_memory(Memory& memory) { memories_.erase(memory.place); }
  bool poll();

  // What poll does, but the events are kept for later.
  void advance();
  bool has_events() const;
  // Gives the milliseconds for which the fabric's descriptor may be waited for: 0 if there is work, -1 for ever.
  int prepare_to_sleep();
  // Looks for silent peers, if it is time.
  void tick();
  Clock::time_point next_tick() const { return next_tick_; }

 private:
  bool read_completions();
  void complete(Operation* operation, std::size_t size, int error);
  void post_receives();
  void on_message(Bytes message);
  Link* admit(const MessageHeader& header, Bytes records);
  bool raise_saved();
  bool serve_links();
  void cut(Link& link);
  template <class Condition>
  bool await(Clock::duration time, Condition holds);
  void nap(int milliseconds) const;

  Context context_;
  std::vector<Buffer*> idle_receives_;
  std::list<Memory> memories_;
  std::unordered_map<tessera_process, std::unique_ptr<Link>> links_;
  std::unordered_map<std::uint64_t, Link*> by_session_;
  std::vector<std::unique_ptr<Link>> dropped_;  // until the provider has given their buffers back
  std::vector<Link*> being_served_;
  Clock::time_point next_tick_;
};

}  // namespace tessera::ofi
