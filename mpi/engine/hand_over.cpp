#include "mpi/engine/hand_over.hpp"

#include <cstring>

#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)

#include <emmintrin.h>

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "mpi/engine/processor.hpp"
#include "mpi/engine/vector_copy.hpp"

namespace tessera::mpi {
namespace {

// An ordinary store first fetches its cache line from the core that has it. A string move that covers the whole line
// does not, and is three times as fast between cores that share no cache.
void overwrite(std::byte* to, const std::byte* from, std::size_t bytes) {
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

// Stores that go past the caches do not wait for the core that holds their lines at all. Between such cores they are
// seven times as fast again, though the reader must then go to main memory.
void stream(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t kLine = 64;
  std::size_t done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % kLine);
  std::memcpy(to, from, done);
  for (; done + kLine <= bytes; done += kLine) {
#pragma GCC unroll 4
    for (std::size_t at = 0; at < kLine; at += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + done + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done + at)));
    }
  }
  std::memcpy(to + done, from + done, bytes - done);
  _mm_sfence();  // A release store does not order them.
}

// Which way is faster depends on where the cores lie, which a virtual machine hides and keeps changing. So each way is
// timed once in a while.
struct Way {
  void time(std::byte* to, const std::byte* from, std::size_t bytes) {
    const auto start = std::chrono::steady_clock::now();
    fill(to, from, bytes);
    const std::chrono::duration<float, std::nano> taken = std::chrono::steady_clock::now() - start;
    const float pace = taken.count() / static_cast<float>(bytes);
    // An interrupt or a page fault can make one fill take any time, so bad news is believed only by degrees.
    constexpr float kMostGrowth = 1.5F;
    ns_per_byte = ns_per_byte == 0 ? pace : std::min(pace, kMostGrowth * ns_per_byte);
  }

  void (*fill)(std::byte*, const std::byte*, std::size_t);
  float ns_per_byte = 0;  // until it has been timed
};

// On later Xeons than Skylake, the string move wins again once it is long.
bool is_claiming_faster(std::size_t bytes) {
  constexpr std::size_t kLargestClaimed = 16 << 10;
  return is_skylake_server() || (is_later_xeon() && bytes <= kLargestClaimed);
}

constexpr std::size_t kSmallestStreamed = 4 << 10;
constexpr unsigned kFillsPerTiming = 64;
// For what streaming costs the reader.
constexpr float kHandicap = 2.5F;

constinit Way overwriting{overwrite};
constinit Way streaming{stream};
unsigned fills = 0;

}  // namespace

void hand_over_bytes(std::byte* to, const std::byte* from, std::size_t bytes, Holder holder) {
  if (holder == Holder::any_core && is_claiming_faster(bytes)) return copy_in_vectors<Claim::target>(to, from, bytes);
  if (holder == Holder::this_core || bytes < kSmallestStreamed) return overwrite(to, from, bytes);
  if (++fills % kFillsPerTiming == 0)
    return (fills / kFillsPerTiming % 2 == 0 ? overwriting : streaming).time(to, from, bytes);
  const bool is_streaming_faster = overwriting.ns_per_byte > kHandicap * streaming.ns_per_byte;
  (is_streaming_faster ? streaming : overwriting).fill(to, from, bytes);
}

// On a Xeon a plain read leaves the writer a copy, which must be revoked before the memory is filled again.
void take_over_bytes(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (is_xeon()) return copy_in_vectors<Claim::source>(to, from, bytes);
  std::memcpy(to, from, bytes);
}

}  // namespace tessera::mpi

#else

void tessera::mpi::hand_over_bytes(std::byte* to, const std::byte* from, std::size_t bytes, Holder /*holder*/) {
  std::memcpy(to, from, bytes);
}

void tessera::mpi::take_over_bytes(std::byte* to, const std::byte* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}

#endif
