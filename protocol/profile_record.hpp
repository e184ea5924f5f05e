// What a rank records of itself for mpiexec's -profile, -trace, -report and -check.
//
// The record is in memory that the rank's agent has made and maps too. So a rank never stops to send it, and what it
// has recorded is there to be read however it ends. Only the rank writes, but for `events_taken`.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace tessera::profiling {

// Holds the name of a SharedMemory.
inline constexpr const char* kVariable = "MPI_OBSERVATION";

// All times are on this clock, which is the same in all processes of a machine.
inline std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Orders {
  bool profiles = false;
  bool counts_communicators = false;
  bool checks = false;
  std::int64_t trace_events = 0;  // the most for one rank; 0 if there is no trace

  bool any() const { return profiles || checks || trace_events > 0; }
};

// Texts are given once, and then named by their row. Row 0 stands for none.
using RowIndex = std::uint16_t;

// A mistake fails the job; a remark does not. Their `calls` say how often they were made.
enum class RowKind : std::uint8_t { label, function, communicator, mistake, remark };

struct Totals {
  std::int64_t calls = 0;
  std::int64_t nanoseconds = 0;
  std::int64_t bytes = 0;
};

struct Row {
  Totals totals;
  RowKind kind;
  std::array<char, 295> text;
};

// What has gone to one process.
struct PeerRow {
  std::uint64_t process;
  std::int64_t messages;
  std::int64_t bytes;
  RowIndex transport;
};

enum class EventKind : std::uint8_t { call, sent, matched, collective };

struct Event {
  EventKind kind = EventKind::call;
  bool is_traced = false;
  std::uint16_t thread = 0;
  RowIndex function = 0;
  RowIndex communicator = 0;
  RowIndex data = 0;       // in words; none if it matches anything
  RowIndex operation = 0;  // of a reduction
  std::int32_t peer = -1;  // or the root
  std::int32_t tag = -1;
  std::int32_t members = 0;  // of a collective
  std::int32_t repeats = 1;  // of a call that polls
  std::int64_t start = 0;
  std::int64_t duration = 0;
  std::int64_t bytes = 0;
  // The same at both ends of a message, and in all members of a collective call.
  std::uint64_t id = 0;
  // A hash of the basic types in the data.
  std::uint64_t signature = 0;
  // Where each pair of ranks has its own size: hashes of the blocks sent, less those of the blocks received. Over all
  // members, the sum is 0.
  std::uint64_t balance = 0;
};

// The call that a thread is in; `function` is 0 outside MPI.
struct OpenCall {
  RowIndex function;
  std::int64_t start;
};

// It starts out as zeroes, and is followed by the ring of events.
struct Record {
  // Changes with this layout.
  static constexpr std::uint32_t kVersion = 1;

  static std::size_t bytes_for(std::size_t ring_size) { return sizeof(Record) + ring_size * sizeof(Event); }
  Event* ring() { return reinterpret_cast<Event*>(this + 1); }

  std::uint32_t version;
  Orders orders;
  std::uint64_t ring_size;

  std::uint64_t process;
  std::int64_t started;  // 0 until the rank has joined the job
  std::int64_t ended;    // 0 until it has left
  std::int64_t dropped_events;
  Event held_poll;  // it may yet be repeated, and is not in the ring; valid if it has a function
  std::array<OpenCall, 64> open_calls;

  // A row or an event is written before its count is raised (release).
  std::atomic<std::uint32_t> rows_used;
  std::uint32_t peers_used;
  alignas(64) std::atomic<std::uint64_t> events_written;
  alignas(64) std::atomic<std::uint64_t> events_taken;
  std::array<Row, 4096> rows;
  std::array<PeerRow, 32768> peers;
};

}  // namespace tessera::profiling
