#include "mpi/diagnostics/profiled_call.hpp"

#include <string>

#include "mpi/diagnostics/checker.hpp"
#include "mpi/objects/communicators/topology.hpp"
#include "protocol/profile_record.hpp"

namespace tessera::mpi {
namespace {

profiling::RowIndex row_of(const Communicator& comm) {
  static struct {
    std::optional<ContextId> context;
    bool is_named;
    profiling::RowIndex row;
  } last;
  const bool is_named = !comm.name.empty();
  if (last.context != comm.context() || last.is_named != is_named ||
      (is_named && profiler::text_of(last.row) != comm.name)) {
    const std::string name = is_named ? comm.name : fmt::format("unnamed, of {} ranks", comm.size());
    last = {comm.context(), is_named, profiler::row_for(profiling::RowKind::communicator, name)};
  }
  return last.row;
}

std::int64_t total_bytes(const Operand& operand, std::int64_t blocks) {
  if (operand.listed() == 0) return operand.bytes(0) * blocks;
  std::int64_t bytes = 0;
  for (int block = 0; block < operand.listed(); ++block) bytes += operand.bytes(block);
  return bytes;
}

// What the call gives; or, if it only takes, what it asks for. A receive may get less, and so has no size.
std::int64_t bytes_of(const ProfiledCall& call) {
  if (call.is_persistent || (call.flow == Flow::message && call.peer == kProcNull)) return 0;
  std::int64_t blocks = 1;
  if (call.is_dealt)
    blocks = call.flow == Flow::neighbors ? std::ssize(call.comm->topology->destinations) : call.comm->remote_size();
  if (call.sent.is_present()) return total_bytes(call.sent, blocks);
  if (call.flow == Flow::message || !call.received.is_present()) return 0;
  const bool is_gathered_in_place = call.received.listed() > 0 && !call.is_dealt && call.flow != Flow::neighbors;
  if (is_gathered_in_place) return call.comm->is_inter() ? 0 : call.received.bytes(call.comm->rank());
  return total_bytes(call.received, call.peer >= 0 ? 1 : blocks);
}

}  // namespace

void profile_call(const ProfiledCall& call) {
  profiling::Event* const event = profiler::current_call();
  if (event == nullptr) return;
  event->bytes = bytes_of(call);
  event->peer = call.peer;
  event->tag = call.tag;
  if (call.comm != nullptr && profiler::orders().counts_communicators) event->communicator = row_of(*call.comm);
  if (is_checked) check_call(call, *event);
}

}  // namespace tessera::mpi
