#include "mpi/base/copy/copy.hpp"

#include <cstring>

#include "mpi/base/copy/vector_copy.hpp"

namespace tessera::mpi {
namespace {

void plain_copy(std::byte* to, const std::byte* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

// AddressSanitizer would not see what the assembly touches.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)

// An ordinary store first fetches its cache line from the core that has it. A string move that covers the whole line
// does not, and is three times as fast between cores that share no cache.
void string_move(std::byte* to, const std::byte* from, std::size_t bytes) {
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

void vectors_unless_long(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t kLongest = 16 << 10;
  bytes <= kLongest ? vector_copy<Prefetch::target>(to, from, bytes) : string_move(to, from, bytes);
}

template <std::size_t kSmallest>
void vectors_within_caches(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t kLargest = 512 << 10;
  bytes >= kSmallest&& bytes <= kLargest ? vector_copy<Prefetch::nothing>(to, from, bytes)
                                         : plain_copy(to, from, bytes);
}

// On AMD's family 19h a string move takes twice the time of vectors if its two addresses are aligned differently.
// Skylake's keeps few lines in flight at once. On any Xeon a plain read leaves the writer a copy of each line, which
// must be revoked before the next fill; so the reader prefetches for writing.
enum Row { generic, amd_19h, skylake, later_xeon };
constexpr CopyTable kTables[] = {
    {"x86-64", string_move, string_move, plain_copy, plain_copy, plain_copy},
    {"AMD family 19h", string_move, string_move, plain_copy, plain_copy, vectors_within_caches<0>},
    {"Skylake Xeon", vector_copy<Prefetch::target>, string_move, vector_copy<Prefetch::source>,
     vector_copy<Prefetch::target>, vectors_within_caches<32 << 10>},
    {"Ice Lake Xeon or later", vectors_unless_long, string_move, vector_copy<Prefetch::source>, plain_copy, plain_copy},
};

bool can_run_all() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2");
}

// A Xeon is told by its features, since a virtual machine may disguise the model.
std::size_t own_row() {
  if (!can_run_all()) return generic;
  if (__builtin_cpu_is("amdfam19h")) return amd_19h;
  if (!__builtin_cpu_is("intel") || !__builtin_cpu_supports("avx512bw")) return generic;
  return __builtin_cpu_supports("avx512vbmi") ? later_xeon : skylake;
}

#else

constexpr CopyTable kTables[] = {{"any", plain_copy, plain_copy, plain_copy, plain_copy, plain_copy}};

bool can_run_all() { return true; }
std::size_t own_row() { return 0; }

#endif

}  // namespace

std::span<const CopyTable> usable_copy_tables() { return {kTables, can_run_all() ? std::size(kTables) : 1}; }

const CopyTable& copies = kTables[own_row()];

}  // namespace tessera::mpi
