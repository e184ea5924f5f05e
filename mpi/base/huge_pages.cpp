#include "mpi/base/huge_pages.hpp"

#include <algorithm>
#include <array>

namespace tessera::mpi {
namespace {

// What it takes to lose as much time as one move costs.
constexpr std::uint64_t kBytesPerRequest = 8 << 20;
// Only a search for free memory is dear. Any other answer takes a few microseconds, and may be out of date soon: the
// program can free the memory and get other pages at the same address.
constexpr std::uint64_t kLongestPause = 256 << 20;

struct Page {
  std::uint64_t number;
  std::uint64_t pinned_bytes;
  std::uint64_t next_request_at;
};

constinit std::array<Page, 512> pages{};

}  // namespace

void count_pinning(const void* data, std::size_t bytes) {
  std::uint64_t address = reinterpret_cast<std::uintptr_t>(data);
  for (const std::uint64_t end = address + bytes; wants_huge_pages && address < end;) {
    const std::uint64_t number = address / kHugePageBytes;
    const std::uint64_t stop = std::min(end, (number + 1) * kHugePageBytes);
    Page& page = pages[number % pages.size()];
    if (page.number != number) page = {number, 0, kBytesPerRequest};
    page.pinned_bytes += stop - address;
    if (page.pinned_bytes >= page.next_request_at) {
      const std::uint64_t pause = request_huge_page(number * kHugePageBytes) ? kBytesPerRequest : page.pinned_bytes;
      page.next_request_at = page.pinned_bytes + std::min(pause, kLongestPause);
    }
    address = stop;
  }
}

}  // namespace tessera::mpi
