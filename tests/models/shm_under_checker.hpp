// The shared-memory transport's own sources, with the checker's atomics and a simulated operating system.
#pragma once

#include <array>
#include <atomic>
#include <string>

#include "tests/models/checker.hpp"

// Within tessera::shm, `std::` now finds these first.
namespace tessera::shm::std {

using namespace ::std;

template <class T>
using atomic = model::Atomic<T>;

inline void atomic_thread_fence(memory_order order, const char* function = __builtin_FUNCTION()) {
  model::fence(order, function);
}

}  // namespace tessera::shm::std

// NOLINTBEGIN(bugprone-suspicious-include, misc-definitions-in-headers)
#include "plugins/transport-shm/foreign_peers.cpp"
#include "plugins/transport-shm/link.cpp"
#include "plugins/transport-shm/peer_memory.cpp"
#include "plugins/transport-shm/receiver.cpp"
#include "plugins/transport-shm/regions.cpp"
#include "plugins/transport-shm/shared_copy.cpp"
#include "plugins/transport-shm/transport.cpp"

namespace tessera::shm {

// The number of the process that opens the transport next. Its memory file and its doorbell have the same.
inline unsigned opening_process = 0;
alignas(
    kApart) inline std::array<std::array<std::byte, Segment::bytes_for(kLargeRingBytes)>, model::kThreads> memory_files;

std::string node_identity() { return "node"; }
std::uint32_t own_process_id() { return opening_process; }
std::optional<std::uint64_t> process_id_namespace() { return std::nullopt; }

// The checker keeps the atomics, so of the last execution's memory only the senders' records need clearing.
MemoryFile::MemoryFile(std::size_t /*bytes*/) : handle_(opening_process) {
  std::fill_n(&memory_files.at(opening_process)[Segment::kInboxBytes], model::kThreads * sizeof(SenderRecord),
              std::byte{});
}
MemoryFile::MemoryFile(std::string_view locator) : handle_(locator.front() - '0') {}
MemoryFile::~MemoryFile() = default;
bool MemoryFile::can_open(std::string_view /*locator*/) { return true; }
bool MemoryFile::is_gone(std::string_view /*locator*/) { return false; }
std::string MemoryFile::locator() const { return std::to_string(handle_); }

Mapping::Mapping(const MemoryFile& file, std::size_t offset, std::size_t bytes)
    : data_(&memory_files.at(static_cast<std::size_t>(file.handle_))[offset]), bytes_(bytes) {}
Mapping::~Mapping() = default;

Doorbell::Doorbell() : handle_(opening_process), number_(opening_process) {}
Doorbell::~Doorbell() = default;
bool Doorbell::ring(std::uint64_t other_number) const {  // NOLINT(readability-convert-member-functions-to-static)
  model::signal(static_cast<unsigned>(other_number));
  return true;
}
void Doorbell::clear() const { model::reset(static_cast<unsigned>(number_)); }

bool enable_heavy_fence() { return true; }
void heavy_fence() { model::heavy_fence(); }

void permit_copies_by_descendants_of(std::uint32_t /*process_id*/) {}
bool read_process(std::uint32_t /*process_id*/, void* /*local*/, std::uint64_t /*remote*/, std::size_t /*bytes*/) {
  return false;
}
bool write_process(std::uint32_t /*process_id*/, const void* /*local*/, std::uint64_t /*remote*/,
                   std::size_t /*bytes*/) {
  return false;
}
bool is_memory_checked() { return false; }

}  // namespace tessera::shm
// NOLINTEND(bugprone-suspicious-include, misc-definitions-in-headers)
