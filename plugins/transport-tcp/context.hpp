#pragma once

#include <tessera/transport.h>

#include <bitset>
#include <vector>

#include "plugins/transport-tcp/clock.hpp"
#include "plugins/transport-tcp/connect/address.hpp"
#include "plugins/transport-tcp/options.hpp"
#include "plugins/transport-tcp/os/network.hpp"
#include "plugins/transport-tcp/progress_thread.hpp"
#include "plugins/transport-tcp/records/chunk.hpp"

namespace tessera::tcp {

// What all the streams of one process share. The progress thread's lock guards it.
struct Context {
  Context(plugin::Host host, tessera_process self) : host(host), options(host), self(self) {}

  bool is_foreign(tessera_process name) const { return name >> TESSERA_RANK_BITS != self >> TESSERA_RANK_BITS; }

  const plugin::Host host;
  const Options options;
  const tessera_process self;
  const Key key = random_key();
  Address own_address;  // the widest so far
  Poller poller;
  bool is_armed = false;  // so that the host may be asleep on the poller
  Network network{poller, options.congestion};
  RunningClock clock;
  ChunkPool chunks;
  std::size_t unacknowledged_bytes = 0;    // that all streams keep in order to send them again
  std::bitset<kMostRails> reported_rails;  // as down; once is enough for all peers
  ProgressThread progress_thread;
};

}  // namespace tessera::tcp
