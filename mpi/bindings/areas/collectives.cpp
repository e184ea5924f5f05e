#include "mpi/bindings/areas/collectives.hpp"

#include <vector>

namespace tessera::mpi::bindings {
namespace {

const Topology& topology_of(const Communicator& comm) {
  if (!comm.topology) fail(ErrorClass::topology, "argument comm has no topology, and so no neighbours");
  return *comm.topology;
}

}  // namespace

Blocks to_blocks(const void* address, Blocks::Numbers counts, Blocks::Numbers displacements, const Datatype& type,
                 const char* name) {
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (displacements[i] == 0 || is_in_place(address)) check_buffer(address, counts[i], type, name);
  }
  return {address, counts, displacements, type};
}

Blocks to_blocks(const void* address, Blocks::Numbers counts, Blocks::Numbers displacements,
                 std::span<const MPI_Datatype> types, const char* name, const char* types_name) {
  std::vector<Datatype*> checked(counts.size());
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == 0) continue;
    checked[i] = &to_committed(types[i], types_name);
    if (displacements[i] == 0 || is_in_place(address)) check_buffer(address, counts[i], *checked[i], name);
  }
  return {address, counts, displacements, checked};
}

void reject_same_buffers() {
  fail(ErrorClass::buffer, "arguments sendbuf and recvbuf are the same memory; to work in place, pass MPI_IN_PLACE");
}

Reduction to_rooted_reduction(const void* sendbuf, void* recvbuf, std::int64_t count, const Datatype* type,
                              const Operation* op, int root, const Communicator& comm) {
  if (root == kProcNull) {
    return {nullptr, nullptr, 0, Datatype::predefined(PredefinedType::byte),
            Operation::predefined(PredefinedOperation::bor)};
  }
  if (root != kRoot) return to_reduction(sendbuf, recvbuf, count, is_root(comm, root) ? count : -1, *type, *op, comm);
  op->check_for_reduction(*type);
  check_buffer(recvbuf, count, *type, "recvbuf");
  return {nullptr, recvbuf, count, *type, *op};
}

Reduction to_scan(const void* sendbuf, void* recvbuf, std::int64_t count, const Datatype& type, const Operation& op,
                  const Communicator& comm, bool has_result) {
  if (comm.is_inter()) fail(ErrorClass::comm, "argument comm is an intercommunicator, on which there are no scans");
  const bool ignores_recvbuf = !has_result && recvbuf == nullptr;
  return to_reduction(sendbuf, recvbuf, count, ignores_recvbuf ? 0 : count, type, op, comm);
}

std::int64_t source_count(const Communicator& comm) { return std::ssize(topology_of(comm).sources); }

std::int64_t destination_count(const Communicator& comm) { return std::ssize(topology_of(comm).destinations); }

}  // namespace tessera::mpi::bindings
