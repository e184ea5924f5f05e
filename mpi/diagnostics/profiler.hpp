// Fills in this rank's record (protocol/profile_record.hpp). Callers look at `is_profiled` first, so that a job that
// nobody profiles pays only for that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "mpi/base/buffer.hpp"
#include "mpi/engine/match/envelope.hpp"

namespace tessera::profiling {
struct Event;
struct Orders;
enum class RowKind : std::uint8_t;
}  // namespace tessera::profiling

namespace tessera::mpi {

class Peer;

inline constinit bool is_profiled = false;
inline constinit bool is_checked = false;

namespace profiler {

// From within the call that starts the engine, if mpiexec has asked for it.
void start();
const profiling::Orders& orders();

// The API table's options of the same names.
enum class CallClass : std::uint8_t { none, polls, starts };

// `name` lives for ever. Calls that are made from callbacks count as part of the outer one.
void enter(const char* name, CallClass call_class = CallClass::none);
void leave();
// The event that will tell of this thread's call, for its details to be filled in. Null within a callback.
profiling::Event* current_call();

// The describer, if there is one, fills in the event's `data` and `signature`.
using Describer = void (*)(profiling::Event& event, const Buffer& data);
void sent(Peer& peer, const Envelope& envelope, const Buffer& data, Describer describe);
void matched(const Envelope& envelope, const Buffer& target, std::size_t bytes, Describer describe);

// The same text gives the same row; 0 once there is no room.
std::uint16_t row_for(profiling::RowKind kind, std::string_view text);
std::string_view text_of(std::uint16_t row);
// Counts one more mistake or remark.
void report(profiling::RowKind kind, std::string_view text);
void record(const profiling::Event& event);

inline std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ hash >> 31) * 0x9e3779b97f4a7c15 + value;
  hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
  return hash ^ hash >> 32;
}

}  // namespace profiler
}  // namespace tessera::mpi
