#include "huge_pages.hpp"

#include <algorithm>

#include "system.hpp"

namespace tessera::shm {
namespace {

// Only a search for free memory is dear. Any other answer takes a few microseconds, and may be out of date soon: the
// program can free the memory and get other pages at the same address.
constexpr std::uint64_t kLongestPause = 256 << 20;

}  // namespace

void HugePages::count(const void* data, std::size_t bytes) {
  std::uint64_t address = reinterpret_cast<std::uintptr_t>(data);
  for (const std::uint64_t end = address + bytes; is_wanted && address < end;) {
    const std::uint64_t number = address / kHugePageBytes;
    const std::uint64_t stop = std::min(end, (number + 1) * kHugePageBytes);
    Page& page = pages_[number % pages_.size()];
    if (page.number != number) page = {number};
    page.copied_bytes += stop - address;
    if (page.copied_bytes >= page.next_request_at) {
      const std::uint64_t pause = request_huge_page(number * kHugePageBytes) ? kBytesPerRequest : page.copied_bytes;
      page.next_request_at = page.copied_bytes + std::min(pause, kLongestPause);
    }
    address = stop;
  }
}

}  // namespace tessera::shm
