#pragma once

#include <tessera/transport.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "mpi/base/process_name.hpp"

namespace tessera::mpi {

// An open plugin.
struct Transport {
  tessera_transport calls;
  tessera_endpoint* endpoint = nullptr;
  std::uint64_t tag = 0;   // a hash of its name, by which a peer tells whose key it has been sent
  bool is_in_use = false;  // or likely to be
  tessera_transport_events events;
  tessera_transport_events receivers_events;

  bool poll() const { return calls.poll(endpoint) != 0; }
};

// What a transport's `connect` gives.
struct LinkHandle {
  const Transport* transport = nullptr;
  tessera_link* link = nullptr;
  tessera_link_limits limits{};
};

// What to sleep on, and for how long at most.
struct WaitSet {
  std::vector<std::intptr_t> handles;
  std::int64_t timeout_us = -1;

  void shorten(std::int64_t us) { timeout_us = timeout_us < 0 || us < timeout_us ? us : timeout_us; }
};

// The chosen transports, in the order of preference.
class Transports {
 public:
  enum class Effort { spinning, thorough };
  enum class Audience { own_job, any_job };

  // Throws Error. The setup's events are copied.
  void open(const tessera_plugin& plugin, const tessera_host* host, tessera_transport_setup setup, bool is_needed);
  void close();

  // This process's endpoint address: NAME:ADDRESS for each transport, joined by semicolons.
  std::string address(Audience audience = Audience::own_job) const;
  // Through the first that reaches the peer. Throws Error.
  LinkHandle connect(ProcessName name, const std::string& address);
  static bool still_reaches(const Transport& transport, const std::string& address);
  // False if some transport cannot, and so may still use the peer's record.
  bool disconnect(ProcessName name);

  // The first is polled every time. Another may cost a system call, which would delay a message through the first
  // by several times its latency. So while spinning it gets a turn only now and then, unless it was the last to
  // have work; and one that nobody uses gets it rarely.
  bool poll(Effort effort) {
    if (first_ == nullptr) return false;
    const bool found = first_->poll();
    if (found) busy_other_ = nullptr;
    const bool is_turn = ++polls_ % kOthersTurn == 0;
    if (is_turn || busy_other_ != nullptr || effort == Effort::thorough) return poll_others(effort) || found;
    return found;
  }

  // Returns false if there is work. Disarm in either case.
  bool arm(WaitSet& wait_set);
  void disarm();

  // The first that can share memory, or null.
  const Transport* sharer() const;
  // The first that can register memory and cannot share it, as is so of a network card; or null.
  const Transport* rdma_transport() const;

 private:
  static constexpr std::uint32_t kOthersTurn = 32;
  static constexpr std::uint32_t kUnusedTurn = 1024;

  bool poll_others(Effort effort);

  Transport* first_ = nullptr;
  Transport* busy_other_ = nullptr;
  std::uint32_t polls_ = 0;
  std::vector<std::unique_ptr<Transport>> open_;
};

}  // namespace tessera::mpi
