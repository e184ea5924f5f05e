#include "mpi/services/one_sided/window_copy.hpp"

#include <cstring>

#include "mpi/engine/processor.hpp"
#include "mpi/engine/vector_copy.hpp"

namespace tessera::mpi::rma {

#ifdef __x86_64__
namespace {

constexpr std::size_t kFirstLevelCache = 32 << 10;
constexpr std::size_t kLargestCached = 512 << 10;

// For these sizes glibc uses a string move. On AMD's family 19h that is slower than vectors, and takes up to twice
// their time if the two addresses are aligned differently, as a window and a buffer from malloc are. On the next family
// the string move is the faster, by a third. On a Skylake server it is the slower only beyond the first-level cache.
bool are_vectors_faster(std::size_t bytes) {
  if (bytes > kLargestCached || !__builtin_cpu_supports("avx2")) return false;
  return __builtin_cpu_is("amdfam19h") || (is_skylake_server() && bytes >= kFirstLevelCache);
}

}  // namespace
#endif

void copy_long(std::byte* to, const std::byte* from, std::size_t bytes) {
#ifdef __x86_64__
  if (are_vectors_faster(bytes)) return copy_in_vectors<Claim::nothing>(to, from, bytes);
#endif
  std::memcpy(to, from, bytes);
}

}  // namespace tessera::mpi::rma
