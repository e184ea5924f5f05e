// One process's whole engine. Each folder here includes only those before it:
//
//   match, transport, progress, protocol, peers, this file, job
#pragma once

#include <cstdint>
#include <optional>

#include "mpi/engine/peers/peer_table.hpp"

namespace tessera::mpi {

struct EngineOptions {
  std::int64_t eager_budget = 0;
  std::optional<Protocol> forced;
};

// It knows neither settings nor a process manager, and gets time and sleep from its System. So one process can hold
// many, as the simulator does.
class Engine {
 public:
  explicit Engine(System& system) : progress(transports, system) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Requests, waits and the layers above take no engine as an argument, and use this one from now on.
  void make_current();

  // These three need it to be current. It may start again after it has stopped.
  void start(Job own_job, const EngineOptions& options, AddressBook& addresses, Membership& membership);
  // Throws Error.
  void open_transport(const tessera_plugin& plugin, const tessera_host* host);
  void stop() { peers.close(); }

  Job job;
  Transports transports;
  Progress progress;
  PeerTable peers{job, transports, protocol};
  ProtocolState protocol{peers};
};

inline Engine& engine() { return *current<Engine>; }
inline const Job& job() { return engine().job; }
inline Peer& peer_named(ProcessName name) { return engine().peers.find(name); }

}  // namespace tessera::mpi
