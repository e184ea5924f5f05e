#include "mpi/diagnostics/checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>

#include "mpi/engine/job/runtime.hpp"
#include "mpi/objects/datatypes/named_types.hpp"
#include "mpi/objects/datatypes/signature.hpp"
#include "mpi/objects/operation.hpp"
#include "protocol/profile_record.hpp"

namespace tessera::mpi {
namespace {

using profiler::mix;
using profiling::Event;
using profiling::EventKind;
using profiling::RowKind;

struct Signature {
  std::uint64_t hash = 0;
  std::string words = "no data";  // empty for MPI_PACKED, which matches anything
};

// Of the first so many bytes of a row of elements.
Signature signature_of(const Datatype& type, std::int64_t bytes) {
  Signature signature;
  if (bytes == 0 || type.size() == 0) return signature;
  const Datatype* first = nullptr;
  const Datatype* last = nullptr;
  std::int64_t stretch = 0;
  bool is_mixed = false;
  bool is_packed = false;
  const auto end_stretch = [&] {
    signature.hash = mix(mix(signature.hash, static_cast<std::uint64_t>(last->which())), std::exchange(stretch, 0));
  };
  datatypes::for_each_basic(type, (bytes - 1) / type.size() + 1, [&](const Datatype& basic, std::int64_t count) {
    if (bytes == 0) return;
    if (first == nullptr) first = last = &basic;
    if (&basic != last) end_stretch();
    last = &basic;
    is_mixed |= last != first;
    is_packed |= basic.which() == PredefinedType::packed;
    const std::int64_t taken = std::min(bytes, count * basic.size());
    stretch += taken;
    bytes -= taken;
  });
  if (first == nullptr) return signature;
  end_stretch();
  signature.words =
      is_packed ? "" : (is_mixed ? "mixed types, first " : "") + std::string(describe(first->which()).name);
  return signature;
}

Signature signature_of(const Operand& operand, int block) {
  return signature_of(operand.type(block), operand.bytes(block));
}

void fill_in(Event& event, const Signature& signature) {
  event.signature = signature.hash;
  event.data = signature.words.empty() ? 0 : profiler::row_for(RowKind::label, signature.words);
}

// The engine knows a message only by its buffer, so the datatypes of the program's buffers are noted here.
struct TypedBuffer {
  Ref<const Datatype> type;
  profiling::RowIndex function;
  profiling::RowIndex communicator;
  bool is_persistent;
};
using BufferKey = std::tuple<EventKind, const void*, const Layout*, std::size_t>;

struct GuardedSend {
  Ref<Request> request;
  Buffer data;
  Ref<const Layout> layout;
  std::string call;
  std::optional<std::uint64_t> checksum;  // while it is in use
};

struct State {
  std::map<BufferKey, TypedBuffer> typed_buffers;
  std::vector<GuardedSend> guarded;
  std::unordered_map<std::uint64_t, std::uint64_t> collectives_by_communicator;
};

State& state() {
  static auto& only = *new State;
  return only;
}

constinit thread_local Buffer last_sent;

void note_type(EventKind end, const Operand& operand, const ProfiledCall& call, const Event& event) {
  if (!operand.is_present()) return;
  const Buffer data = operand.type(0).buffer(operand.base, operand.count(0));
  state().typed_buffers[{end, data.base, data.layout, data.bytes}] = {operand.type(0), event.function,
                                                                      event.communicator, call.is_persistent};
}

void check_own_block(const ProfiledCall& call, const Event& event) {
  if (!call.sent.is_present() || !call.received.is_present()) return;
  const int rank = call.comm->rank();
  const Signature sent = signature_of(call.sent, rank);
  const Signature received = signature_of(call.received, rank);
  const bool may_differ = sent.words.empty() || received.words.empty();
  if (call.sent.bytes(rank) == call.received.bytes(rank) && (may_differ || sent.hash == received.hash)) return;
  profiler::report(RowKind::mistake,
                   fmt::format("{} sends blocks of {} bytes ({}), but receives blocks of {} bytes ({}).",
                               profiler::text_of(event.function), call.sent.bytes(rank), sent.words,
                               call.received.bytes(rank), received.words));
}

// Sizes only, since any block may be MPI_PACKED at one end.
std::uint64_t balance_of(const ProfiledCall& call) {
  const int rank = call.comm->rank();
  const Operand& sent = call.flow == Flow::all_pairs && !call.sent.is_present() ? call.received : call.sent;
  std::uint64_t balance = 0;
  for (int other = 0; other < call.comm->size(); ++other) {
    if (other == rank) continue;
    const bool sends = call.flow == Flow::all_pairs || call.peer == (call.flow == Flow::to_root ? other : rank);
    const bool receives = call.flow == Flow::all_pairs || call.peer == (call.flow == Flow::to_root ? rank : other);
    if (sends && sent.is_present()) balance += mix(mix(rank, other), sent.bytes(other));
    if (receives && call.received.is_present()) balance -= mix(mix(other, rank), call.received.bytes(other));
  }
  return balance;
}

void describe_common_blocks(const ProfiledCall& call, Event& event) {
  const Operand& common = call.received.listed() > 0 || !call.sent.is_present() ? call.received : call.sent;
  if (!common.is_present()) return;
  Signature all = signature_of(common, 0);
  event.bytes = common.bytes(0);
  for (int block = 1; block < common.listed(); ++block) {
    const Signature next = signature_of(common, block);
    all = {mix(all.hash, next.hash), event.bytes == 0 ? next.words : all.words};
    event.bytes += common.bytes(block);
  }
  fill_in(event, all);
}

void record_collective(const ProfiledCall& call, const Event& current) {
  const Communicator& comm = *call.comm;
  if (comm.is_inter()) return;
  const std::uint64_t identity =
      mix(static_cast<std::uint64_t>(comm.group().member(0)), static_cast<std::uint32_t>(comm.context_of(0)));
  Event event{.kind = EventKind::collective, .function = current.function, .communicator = current.communicator};
  event.peer = call.peer;
  event.members = comm.size();
  // The low half counts the communicator's calls.
  event.id = (identity << 32) + (++state().collectives_by_communicator[identity] & 0xffffffff);
  if (call.op != nullptr) event.operation = profiler::row_for(RowKind::label, call.op->name());
  if (call.flow == Flow::alike) {
    describe_common_blocks(call, event);
  } else if (call.flow != Flow::neighbors) {
    event.balance = balance_of(call);
  }
  if (call.flow != Flow::neighbors) check_own_block(call, current);
  profiler::record(event);
}

std::uint64_t checksum_of(const Buffer& data) {
  std::array<std::byte, 4096> chunk;
  std::uint64_t sum = 0;
  for (std::size_t done = 0; done < data.bytes; done += chunk.size()) {
    const std::size_t bytes = std::min(chunk.size(), data.bytes - done);
    data.pack(done, chunk.data(), bytes);
    sum = mix(sum, std::hash<std::string_view>{}({reinterpret_cast<const char*>(chunk.data()), bytes}));
  }
  return sum;
}

void review_guarded_sends(std::string_view function) {
  for (GuardedSend& send : state().guarded) {
    const Request& request = *send.request;
    if (request.handle != 0 && request.is_active() && function.starts_with("MPI_Start") && !send.checksum) {
      send.checksum = checksum_of(send.data);
    }
    const bool is_seen_complete = function.starts_with("MPI_Request_get_status") && request.is_complete();
    if (!send.checksum || (request.handle != 0 && request.is_active() && !is_seen_complete)) continue;
    if (function != "MPI_Request_free" && checksum_of(send.data) != *send.checksum) {
      profiler::report(RowKind::mistake,
                       fmt::format("the send buffer of {} was changed before {}.", send.call, function));
    }
    send.checksum.reset();
  }
  std::erase_if(state().guarded, [](const GuardedSend& send) { return send.request->handle == 0; });
}

}  // namespace

void check_call(const ProfiledCall& call, const Event& event) {
  const bool is_to_nobody = call.flow == Flow::message && call.peer == kProcNull;
  const bool is_inter_collective = call.flow > Flow::message && call.comm->is_inter();
  const bool has_plain_send = call.sent.is_present() && call.sent.listed() == 0 && !call.sent.is_in_place;
  last_sent = has_plain_send && !is_to_nobody && !is_inter_collective && call.sent.base != call.received.base
                  ? call.sent.type(0).buffer(call.sent.base, call.sent.count(0))
                  : Buffer{};
  if (call.flow == Flow::message) {
    note_type(EventKind::sent, call.sent, call, event);
    note_type(EventKind::matched, call.received, call, event);
  } else if (call.flow != Flow::local) {
    record_collective(call, event);
  }
}

void guard_send_buffer(Request& request) {
  if (last_sent.bytes == 0 || &request == &completed_request()) return;
  const Event& event = *profiler::current_call();
  std::string call(profiler::text_of(event.function));
  if (event.tag >= 0) call += fmt::format(" to rank {} with tag {}", event.peer, event.tag);
  state().guarded.push_back({request, last_sent, last_sent.layout, std::move(call),
                             request.is_active() ? std::optional(checksum_of(last_sent)) : std::nullopt});
}

void check_after(std::string_view function) {
  for (const std::string_view family : {"MPI_Wait", "MPI_Test", "MPI_Start", "MPI_Request_"}) {
    if (function.starts_with(family)) review_guarded_sends(function);
  }
}

void describe_message(Event& event, const Buffer& data) {
  const auto found = state().typed_buffers.find({event.kind, data.base, data.layout, data.bytes});
  if (found == state().typed_buffers.end()) return;
  const TypedBuffer& typed = found->second;
  if (std::cmp_less_equal(event.bytes, data.bytes)) fill_in(event, signature_of(*typed.type, event.bytes));
  event.function = typed.function;
  event.communicator = typed.communicator;
  if (!typed.is_persistent) state().typed_buffers.erase(found);
}

void report_leftovers(const Leftovers& left) {
  const auto report = [](RowKind kind, std::ptrdiff_t count, const char* noun, const char* what) {
    if (count == 0) return;
    profiler::report(kind, fmt::format("{} {}{} never {}.", count, noun, count == 1 ? " was" : "s were", what));
  };
  report(RowKind::mistake, left.active_requests, "request", "completed by a wait or a test");
  report(RowKind::mistake, left.messages, "probed message", "received");
  report(RowKind::mistake, left.files, "file", "closed");
  report(RowKind::remark, left.inactive_requests, "persistent request", "freed");
  report(RowKind::remark, left.datatypes, "datatype", "freed");
  report(RowKind::remark, left.communicators, "communicator", "freed");
  report(RowKind::remark, left.windows, "window", "freed");
  report(RowKind::remark, left.groups, "group", "freed");
  report(RowKind::remark, left.operations, "operation", "freed");
  report(RowKind::remark, left.infos, "info object", "freed");
}

}  // namespace tessera::mpi
