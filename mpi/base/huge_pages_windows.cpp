#include "mpi/base/huge_pages.hpp"

namespace tessera::mpi {

// Windows gives large pages only to new memory.
bool request_huge_page(std::uint64_t /*address*/) { return true; }

}  // namespace tessera::mpi
