// Chooses among libfabric's providers, and among their cards or interfaces.
#pragma once

#include <memory>
#include <string>
#include <tessera/plugin.hpp>

#include "plugins/transport-ofi/fabric/library.hpp"

namespace tessera::ofi {

using Info = std::unique_ptr<fi_info, decltype(&fi_freeinfo)>;

// By ofi.provider and ofi.domain. Throws if nothing fits.
Info choose_provider(const Library& library, plugin::Host host);

// Whether a card moves its data, and not the kernel's sockets.
bool drives_a_card(const fi_info& info);
// Whether the card also serves gets and puts by itself.
bool offloads_rdma(const fi_info& info);
bool is_on_loopback(const fi_info& info);

}  // namespace tessera::ofi
