#pragma once

#include <tessera/transport.h>

#include <chrono>
#include <functional>
#include <vector>

#include "plugins/transport-tcp/connect/handshake.hpp"
#include "plugins/transport-tcp/os/network.hpp"
#include "plugins/transport-tcp/records/format.hpp"
#include "plugins/transport-tcp/records/zero_copy.hpp"

namespace tessera::tcp {

class Link;

using Clock = std::chrono::steady_clock;

// What all the links of one process share.
struct Context {
  Context(const tessera_transport_setup& setup, std::chrono::seconds connect_timeout, const Tuning& tuning,
          std::size_t eager_bytes)
      : events(*setup.events),
        self(setup.self),
        connect_timeout(connect_timeout),
        link_timeout_s(tuning.link_timeout_s),
        eager_bytes(eager_bytes),
        network(poller, tuning) {}

  const tessera_transport_events& events;
  const tessera_process self;
  const std::chrono::seconds connect_timeout;  // 0 for none
  const int link_timeout_s;
  const std::size_t eager_bytes;
  const Key key = random_key();
  Poller poller;
  Network network;
  BufferPool buffers;
  ZeroCopy zero_copy;
  std::function<void()> admit_callers;  // gives waiting connections to their links, and raises no event
  std::uint64_t polls = 0;
  std::vector<Link*> coalescing;
  std::vector<Link*> unacknowledged;  // that have read coalesced records
};

}  // namespace tessera::tcp
