// The one place where a message's protocol is chosen. It looks at no clock, so runs repeat.
#pragma once

#include <tessera/transport.h>

#include <optional>

#include "mpi/base/buffer.hpp"
#include "mpi/engine/protocol/frames.hpp"

namespace tessera::mpi {

enum class Protocol { eager, get, put };

// A blocking send is a standard one whose process does nothing else until it is complete. An out-of-band one is eager
// whatever the credit, for a process that may not know us or may be gone; it may overtake others.
enum class SendMode { standard, blocking, synchronous, out_of_band };

// Such a message is not worth cutting into fragments, and is eager whatever the link's limit.
inline bool fits_one_frame(const tessera_link_limits& link, const Buffer& data) {
  constexpr std::size_t kLargestUncut = 8 << 10;
  return data.bytes <= kLargestUncut && sizeof(EagerFrame) + data.bytes <= link.frame;
}

// A forced protocol gives way where it would break the receiver's budget, or the link cannot do it.
inline Protocol select_protocol(const tessera_link_limits& link, const Buffer& data, SendMode mode, bool has_credit,
                                std::optional<Protocol> forced) {
  if (mode == SendMode::out_of_band) return Protocol::eager;
  const bool can_get = (link.capabilities & TESSERA_LINK_GET) != 0 && data.is_contiguous();
  const std::size_t get_above = mode == SendMode::blocking ? link.blocking_get : link.nonblocking_get;
  const bool is_get_cheaper = can_get && get_above != 0 && data.bytes > get_above;
  const bool is_eager_cheapest = fits_one_frame(link, data) || (data.bytes <= link.eager && !is_get_cheaper);
  if (has_credit && data.bytes <= kLargestEager && (forced ? forced == Protocol::eager : is_eager_cheapest)) {
    return Protocol::eager;
  }
  return can_get && forced != Protocol::put ? Protocol::get : Protocol::put;
}

}  // namespace tessera::mpi
