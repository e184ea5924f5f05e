#pragma once

#include <string>

namespace tessera::ofi {

// The kernel's names for this node's RDMA cards, joined by commas. It needs no libfabric.
std::string card_names();
// Whether one of them is the kernel's imitation of a card.
bool has_soft_roce();

}  // namespace tessera::ofi
