#include "mpi/diagnostics/profiler.hpp"

#include <algorithm>
#include <optional>
#include <system_error>
#include <unordered_map>

#include "core/log/log.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/engine/protocol/peer.hpp"
#include "protocol/profile_record.hpp"
#include "support/os/environment.hpp"
#include "support/os/shared_memory.hpp"
#include "support/os/short_sleep.hpp"

namespace tessera::mpi::profiler {
namespace {

using namespace profiling;

// Polls that follow each other as closely as this are one event.
constexpr std::int64_t kPollGapNs = 20'000;
constexpr std::chrono::milliseconds kWaitForAgent{1};

struct Function {
  const char* name = nullptr;
  RowIndex row = 0;
};

struct Thread {
  int depth = 0;
  int number = -1;
  CallClass call_class = CallClass::none;
  Event call;
};

struct State {
  explicit State(std::string name) : memory(std::move(name)) {}

  SharedMemory memory;
  Record& record = *static_cast<Record*>(memory.data());
  std::int64_t events_left = 0;  // for the trace
  int threads = 0;
  std::array<Function, 2048> functions;  // hashed by the name's address
  std::unordered_map<std::string, RowIndex> rows;
  std::unordered_map<ProcessName, PeerRow*> peers;
  std::optional<ProcessName> last_peer;
  PeerRow* last_peer_row = nullptr;
  std::unordered_map<std::uint64_t, std::uint64_t> messages_by_channel;
};

// Never destroyed, for a program may call MPI from its own exit handlers.
State* state = nullptr;
constinit thread_local Thread this_thread;

RowIndex row_of_function(const char* name) {
  for (std::size_t slot = reinterpret_cast<std::uintptr_t>(name) / 4;; ++slot) {
    Function& function = state->functions[slot % state->functions.size()];
    if (function.name == nullptr) function = {name, row_for(RowKind::function, name)};
    if (function.name == name) return function.row;
  }
}

OpenCall& open_call_of(const Thread& thread) {
  return state->record.open_calls[static_cast<std::size_t>(thread.number) % state->record.open_calls.size()];
}

void add_call(Totals& totals, const Event& call) {
  ++totals.calls;
  totals.nanoseconds += call.duration;
  totals.bytes += call.bytes;
}

// The ring holds a whole trace. Only the checks need more, and they may lose nothing.
void append(const Event& event) {
  Record& record = state->record;
  const std::uint64_t written = record.events_written.load(std::memory_order_relaxed);
  while (written - record.events_taken.load(std::memory_order_acquire) == record.ring_size) {
    short_sleep(kWaitForAgent);
  }
  record.ring()[written % record.ring_size] = event;
  record.events_written.store(written + 1, std::memory_order_release);
}

void release_held_poll() {
  Event& held = state->record.held_poll;
  if (held.function == 0) return;
  append(held);
  held.function = 0;
}

bool take_room_in_trace() {
  if (orders().trace_events == 0) return false;
  if (state->events_left == 0) {
    ++state->record.dropped_events;
    return false;
  }
  --state->events_left;
  return true;
}

void trace_call(Event& call, bool polls) {
  Event& held = state->record.held_poll;
  if (held.function == call.function && held.thread == call.thread && held.repeats < INT32_MAX &&
      call.start - (held.start + held.duration) < kPollGapNs) {
    held.duration = call.start + call.duration - held.start;
    ++held.repeats;
    return;
  }
  release_held_poll();
  call.is_traced = take_room_in_trace();
  if (!call.is_traced) return;
  if (polls) {
    held = call;
  } else {
    append(call);
  }
}

// Null if there are too many.
PeerRow* row_of(Peer& peer) {
  if (std::exchange(state->last_peer, peer.name) == peer.name) return state->last_peer_row;
  Record& record = state->record;
  PeerRow*& row = state->peers[peer.name];
  if (row == nullptr && record.peers_used < record.peers.size()) {
    const Link& link = peer.connected_link();
    const char* const transport = link.is_open() ? link.transport().calls.plugin.name : "none";
    row = &record.peers[record.peers_used];
    *row = {static_cast<std::uint64_t>(peer.name), 0, 0, row_for(RowKind::label, transport)};
    ++record.peers_used;
  }
  return state->last_peer_row = row;
}

bool is_point_to_point(const Envelope& envelope) { return traffic_of(envelope.context) == Traffic::point_to_point; }

// Messages with the same envelope are matched in the order in which they were sent, so both ends can number them.
void record_message(EventKind kind, ProcessName receiver, const Envelope& envelope, const Buffer& data,
                    std::size_t bytes, Describer describe) {
  if (!is_point_to_point(envelope)) return;
  const bool is_traced = take_room_in_trace();
  if (!is_traced && !is_checked) return;
  std::uint64_t channel = mix(static_cast<std::uint64_t>(receiver), static_cast<std::uint32_t>(envelope.context));
  channel = mix(mix(channel, static_cast<std::uint32_t>(envelope.source)), static_cast<std::uint32_t>(envelope.tag));
  const Thread& thread = this_thread;
  Event event{.kind = kind, .is_traced = is_traced, .thread = thread.call.thread, .tag = envelope.tag};
  // A small message has left by now, and may even have been matched.
  event.start = kind == EventKind::sent && thread.depth > 0 ? thread.call.start + 1 : now_ns();
  event.bytes = static_cast<std::int64_t>(bytes);
  event.id = mix(channel, state->messages_by_channel[channel + static_cast<std::uint64_t>(kind)]++);
  if (describe != nullptr) describe(event, data);
  record(event);
}

}  // namespace

void start() {
  const std::optional<std::string> name = environment_variable(kVariable);
  if (!name || name->empty()) return;
  try {
    state = new State(*name);
  } catch (const std::system_error& error) {
    return log::warning("this rank cannot be profiled: {}", error.what());
  }
  Record& record = state->record;
  if (state->memory.size() < sizeof record || record.version != Record::kVersion) {
    return log::warning("this rank cannot be profiled: its library is of another version than mpiexec");
  }
  state->events_left = record.orders.trace_events;
  record.rows_used = 1;
  is_profiled = true;
  is_checked = record.orders.checks;
  enter("MPI_Init");
  record.process = static_cast<std::uint64_t>(job().self());
  record.started = this_thread.call.start;
}

const Orders& orders() { return state->record.orders; }

void enter(const char* name, CallClass call_class) {
  Thread& thread = this_thread;
  if (thread.depth++ > 0) return;
  if (thread.number < 0) thread.number = state->threads++;
  thread.call_class = call_class;
  thread.call = {.thread = static_cast<std::uint16_t>(thread.number), .function = row_of_function(name)};
  thread.call.start = now_ns();
  open_call_of(thread) = {thread.call.function, thread.call.start};
}

void leave() {
  Thread& thread = this_thread;
  if (thread.depth == 0 || --thread.depth > 0) return;
  Record& record = state->record;
  Event& call = thread.call;
  call.duration = now_ns() - call.start;
  open_call_of(thread).function = 0;
  add_call(record.rows[call.function].totals, call);
  if (call.communicator != 0) add_call(record.rows[call.communicator].totals, call);
  if (record.orders.trace_events > 0) trace_call(call, thread.call_class == CallClass::polls);
  if (is_engine_running()) return;
  record.ended = call.start + call.duration;
  is_profiled = is_checked = false;
}

Event* current_call() { return this_thread.depth == 1 ? &this_thread.call : nullptr; }

void sent(Peer& peer, const Envelope& envelope, const Buffer& data, Describer describe) {
  const auto bytes = static_cast<std::int64_t>(data.bytes);
  if (PeerRow* const row = row_of(peer)) {
    ++row->messages;
    row->bytes += bytes;
  }
  Thread& thread = this_thread;
  if (thread.depth > 0 && thread.call_class == CallClass::starts) thread.call.bytes += bytes;
  record_message(EventKind::sent, peer.name, envelope, data, data.bytes, describe);
}

void matched(const Envelope& envelope, const Buffer& target, std::size_t bytes, Describer describe) {
  record_message(EventKind::matched, ProcessName{state->record.process}, envelope, target, bytes, describe);
}

RowIndex row_for(RowKind kind, std::string_view text) {
  Record& record = state->record;
  std::string key = static_cast<char>(kind) + std::string(text);
  if (const auto known = state->rows.find(key); known != state->rows.end()) return known->second;
  // The last quarter is kept for functions, and the eighth before it for mistakes.
  const std::size_t eighths = kind == RowKind::function ? 8 : kind == RowKind::mistake ? 6 : 5;
  const std::uint32_t index = record.rows_used.load(std::memory_order_relaxed);
  if (index >= record.rows.size() / 8 * eighths) return 0;
  Row& row = record.rows[index];
  row.kind = kind;
  text.copy(row.text.data(), row.text.size() - 1);
  record.rows_used.store(index + 1, std::memory_order_release);
  return state->rows[std::move(key)] = static_cast<RowIndex>(index);
}

std::string_view text_of(RowIndex row) { return state->record.rows[row].text.data(); }

void report(RowKind kind, std::string_view text) { ++state->record.rows[row_for(kind, text)].totals.calls; }

void record(const Event& event) {
  release_held_poll();
  append(event);
}

}  // namespace tessera::mpi::profiler
