#include <sys/mman.h>

#include <cerrno>
#include <fstream>
#include <string>

#include "mpi/base/huge_pages.hpp"

namespace tessera::mpi {
namespace {

bool are_switched_off() {
  std::string choices;
  std::getline(std::ifstream("/sys/kernel/mm/transparent_hugepage/enabled"), choices);
  return choices.ends_with("[never]");
}

}  // namespace

// MADV_COLLAPSE, of Linux 6.1, would override an admin who has switched huge pages off.
bool request_huge_page(std::uint64_t address) {
  constexpr int kCollapse = 25;
  static const bool is_forbidden = are_switched_off();
  void* const page = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  return is_forbidden || madvise(page, kHugePageBytes, kCollapse) == 0 || (errno != ENOMEM && errno != EBUSY);
}

}  // namespace tessera::mpi
