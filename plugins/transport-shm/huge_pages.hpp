// A direct copy spends most of its time pinning the other process's pages one by one, unless they are huge.
// So memory of ours that is copied again and again is moved onto huge pages, once that would have paid for itself.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tessera::shm {

class HugePages {
 public:
  bool is_wanted = false;

  // These bytes of our memory could take part in a direct copy.
  void count(const void* data, std::size_t bytes);

 private:
  // What it takes to lose as much time as one move costs.
  static constexpr std::uint64_t kBytesPerRequest = 8 << 20;

  struct Page {
    std::uint64_t number = 0;
    std::uint64_t copied_bytes = 0;
    std::uint64_t next_request_at = kBytesPerRequest;
  };

  std::array<Page, 512> pages_;
};

}  // namespace tessera::shm
