#pragma once

#include <tessera/transport.h>

#include <cstdint>

namespace tessera::mpi {

// (job, rank) in one word. Unique among all processes that may ever meet, and the same in all of them.
enum class ProcessName : std::uint64_t {};

inline constexpr int kRankBits = TESSERA_RANK_BITS;

inline ProcessName process_name(std::uint64_t job_id, int rank) {
  return ProcessName{job_id << kRankBits | static_cast<std::uint64_t>(rank)};
}
inline std::uint64_t job_id_of(ProcessName name) { return static_cast<std::uint64_t>(name) >> kRankBits; }
inline int rank_of(ProcessName name) { return static_cast<int>(static_cast<std::uint64_t>(name) % (1U << kRankBits)); }

}  // namespace tessera::mpi
