// What an endpoint's links share.
#pragma once

#include <tessera/transport.h>

#include <chrono>
#include <deque>
#include <string>
#include <vector>

#include "plugins/transport-ofi/address.hpp"
#include "plugins/transport-ofi/buffers.hpp"

namespace tessera::ofi {

using Clock = std::chrono::steady_clock;

// What the host is to hear in its next poll.
struct Event {
  enum class Kind : std::uint8_t { frame, completed, closed, failed };

  Link* link;
  Kind kind;
  std::vector<std::byte> frame;
  std::uint64_t transfer_id = 0;
  tessera_transfer_status status = TESSERA_DONE;
};

struct Context {
  // Within a StartupScope. Throws.
  Context(plugin::Host host, const tessera_transport_setup& setup);
  ~Context() { fabric.close_endpoint(); }  // before the buffers that it has been lent

  std::size_t largest_frame() const;
  // The data then goes in frames. Only the first is a warning.
  void report_failed_registration(const std::string& reason);

  plugin::Host host;
  tessera_process self;
  const tessera_transport_events& events;
  std::chrono::seconds link_timeout;  // 0 for none
  Fabric fabric;
  Address address;
  BufferPool buffers;
  std::uint32_t window;       // the most that a link's undelivered frames may cost
  std::size_t largest_piece;  // of a get or a put

  std::deque<Event> saved;
  std::vector<Link*> busy;  // the links that have something to post or to tell
  bool is_polling = false;  // so events may be raised
  std::uint64_t polls = 0;
  bool has_warned = false;
};

}  // namespace tessera::ofi
