#include "mpi/diagnostics/wait_description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "mpi/diagnostics/thread_facts.hpp"
#include "mpi/engine/engine.hpp"
#include "mpi/engine/protocol/receive.hpp"
#include "mpi/engine/protocol/send.hpp"
#include "mpi/objects/communicator.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

using Kind = waits::Operation::Kind;

constexpr std::size_t kMostCallers = 8;
constexpr std::size_t kMostTransfers = 16;
constexpr std::size_t kMostHeldMessages = 64;

// Our bindings for other languages, and what the system has beneath main and a thread's function.
bool is_no_part_of_program(const std::string& file) {
  const std::string name = lower_case(file.substr(file.find_last_of("/\\") + 1));
  constexpr std::array kPrefixes{"libmpi", "libc.so", "libstdc++", "ld-linux", "kernel32.", "ntdll."};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

bool is_programs_own(ContextId context) {
  return traffic_of(context) == Traffic::point_to_point || traffic_of(context) == Traffic::partitioned;
}

waits::Process identify(ProcessName name) { return {static_cast<std::int64_t>(job_id_of(name)), rank_of(name)}; }

// A context is unique within its process, so that of the first member names the communicator everywhere.
std::string key_of(Communicator& comm) {
  std::pair first(comm.remote_group().member(0), static_cast<std::uint32_t>(comm.context_of(0)));
  if (comm.is_inter() && comm.group().member(0) < first.first) {
    first = {comm.group().member(0), static_cast<std::uint32_t>(comm.local().context_of(0)) - kContextsPerBlock / 2};
  }
  return fmt::format("{:x}.{:x}", static_cast<std::uint64_t>(first.first), first.second);
}

std::vector<waits::Communicator::Run> members_of(const Communicator& comm) {
  std::vector<ProcessName> names = comm.group().members();
  if (comm.is_inter()) std::ranges::copy(comm.remote_group().members(), std::back_inserter(names));
  std::ranges::sort(names);
  std::vector<waits::Communicator::Run> runs;
  for (const ProcessName name : names) {
    const waits::Process member = identify(name);
    if (runs.empty() || member != waits::Process{runs.back().first.job, runs.back().first.rank + runs.back().count}) {
      runs.push_back({member, 0});
    }
    ++runs.back().count;
  }
  return runs;
}

waits::Operation describe(Kind kind, Communicator& comm, int rank, const Envelope& envelope, waits::Report& report) {
  const std::string key = key_of(comm);
  if (std::ranges::count(report.communicators, key, &waits::Communicator::key) == 0) {
    report.communicators.push_back({key, comm.name, members_of(comm)});
  }
  waits::Operation transfer{is_programs_own(envelope.context) ? kind : Kind::part_of_collective, key};
  if (traffic_of(envelope.context) == Traffic::one_sided) transfer.kind = Kind::one_sided;
  if (rank >= 0 && rank < comm.remote_size()) {
    transfer.peer = identify(comm.remote_group().member(rank));
    transfer.peer_rank = rank;
  }
  // A partitioned transfer goes by a tag of the library's.
  if (envelope.tag >= 0 && traffic_of(envelope.context) == Traffic::point_to_point) transfer.tag = envelope.tag;
  return transfer;
}

std::optional<waits::Operation> describe_incoming(const Envelope& envelope, waits::Report& report) {
  for (Communicator* comm : living_communicators()) {
    if (context_for(comm->context(), traffic_of(envelope.context)) != envelope.context) continue;
    return describe(Kind::receive, *comm, envelope.source, envelope, report);
  }
  return std::nullopt;
}

std::optional<waits::Operation> describe_outgoing(const Send& send, waits::Report& report) {
  const Envelope& envelope = send.envelope();
  for (Communicator* comm : living_communicators()) {
    const int rank = comm->remote_group().find(send.peer().name);
    if (rank == kUndefined || context_for(comm->context_of(rank), traffic_of(envelope.context)) != envelope.context)
      continue;
    return describe(Kind::send, *comm, rank, envelope, report);
  }
  return std::nullopt;
}

// Any other call that blocks is a collective one, and none of the program's own transfers holds it up.
bool may_wait_for_programs_transfers(std::string_view call) {
  constexpr std::array kMarks{"Wait", "Sendrecv", "finalize", "Finalize", "uffer"};
  return std::ranges::any_of(kMarks, [&](const char* mark) { return call.find(mark) != std::string_view::npos; });
}

// In the order of their peers, which is the same in every run.
std::vector<const Send*> sends_awaiting_receives() {
  std::vector<Ref<PeerRecord>> peers = engine().peers.all();
  std::ranges::sort(peers, {}, [](const Ref<PeerRecord>& peer) { return peer->name; });
  std::vector<const Send*> sends;
  for (const Ref<PeerRecord>& peer : peers) {
    for (const PendingOperation* operation : peer->pending.all()) {
      const auto* const send = dynamic_cast<const Send*>(operation);
      if (send != nullptr && send->awaits_receive()) sends.push_back(send);
    }
  }
  return sends;
}

std::vector<waits::Operation> transfers_behind(const Subject& subject, std::string_view call, waits::Report& report) {
  std::vector<waits::Operation> transfers;
  const auto add = [&](std::optional<waits::Operation> transfer) {
    if (transfer) transfers.push_back(std::move(*transfer));
  };
  const auto is_wanted = [&](const Envelope& envelope) {
    if (transfers.size() >= kMostTransfers) return false;
    if (is_programs_own(envelope.context)) return may_wait_for_programs_transfers(call);
    // A window always listens for its origins.
    return envelope.source != kAnySource;
  };

  if (subject.is_fence) return {};
  if (subject.pattern != nullptr) {
    add(describe_incoming(*subject.pattern, report));
  } else if (const auto* receive = dynamic_cast<const Receive*>(subject.request)) {
    if (receive->is_linked()) add(describe_incoming(receive->key, report));
  } else if (const auto* send = dynamic_cast<const Send*>(subject.request)) {
    add(describe_outgoing(*send, report));
  } else {
    for (const PostedEntry* posted : protocol_state().posted.entries()) {
      if (is_wanted(posted->key)) add(describe_incoming(posted->key, report));
    }
    for (const Send* unanswered : sends_awaiting_receives()) {
      if (is_wanted(unanswered->envelope())) add(describe_outgoing(*unanswered, report));
    }
  }
  return transfers;
}

}  // namespace

waits::Thread describe_own_call() {
  waits::Thread thread;
  for (const StackFrame& frame : stack_frames()) {
    if (thread.call.empty()) {
      thread.call = frame.function.substr(frame.function.starts_with("PMPI_") ? 1 : 0);
    } else if (!frame.is_ours && !is_no_part_of_program(frame.address.file) && thread.callers.size() < kMostCallers) {
      thread.callers.push_back(frame.address);
    }
  }
  return thread;
}

void describe_wait(const Wait& wait, waits::Thread call, waits::Report& report) {
  call.seconds = wait.microseconds_until(progress().now_ns()) / 1'000'000;
  call.is_in_fence = wait.subject.is_fence;
  call.transfers = transfers_behind(wait.subject, call.call, report);
  report.threads.push_back(std::move(call));
}

void describe_held_messages(waits::Report& report) {
  const List<UnexpectedEntry>& arrivals = protocol_state().unexpected.arrivals();
  std::size_t seen = 0;
  for (auto* held = arrivals.first(); held != nullptr && seen++ < kMostHeldMessages; held = arrivals.after(*held)) {
    if (traffic_of(held->envelope.context) != Traffic::point_to_point) continue;
    if (auto message = describe_incoming(held->envelope, report)) report.held.push_back(std::move(*message));
  }
}

}  // namespace tessera::mpi
