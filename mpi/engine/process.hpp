// Other processes, as the layers above the engine see them.
#pragma once

#include <tessera/transport.h>
#include <cstddef>

#include <cstdint>
#include <string>

namespace tessera::mpi {

// (job, rank) in one word. Unique among all processes that may ever meet, and the same in all of them.
enum class ProcessName : std::uint64_t {};

inline constexpr int kRankBits = TESSERA_RANK_BITS;

inline ProcessName process_name(std::uint64_t job_id, int rank) {
  return ProcessName{job_id << kRankBits | static_cast<std::uint64_t>(rank)};
}
inline std::uint64_t job_id_of(ProcessName name) { return static_cast<std::uint64_t>(name) >> kRankBits; }
inline int rank_of(ProcessName name) { return static_cast<int>(static_cast<std::uint64_t>(name) % (1U << kRankBits)); }

class Peer;

// Cheap, and connects nothing. The record lives until the engine stops.
Peer& peer_named(ProcessName name);

// The text by which a process is reached: printable, without spaces, and secret. Those of our own job come from the
// manager. That of a process in another job must be learnt before any message goes to it or comes from it.
std::string contact_card(ProcessName name);
void learn_contact_card(ProcessName name, std::string card);

// Direct copies from and to a peer that need not be in MPI. False if its transport cannot, or may not.
bool read_memory(Peer& peer, void* local, std::uint64_t remote, std::size_t bytes);
bool write_memory(Peer& peer, const void* local, std::uint64_t remote, std::size_t bytes);

}  // namespace tessera::mpi
