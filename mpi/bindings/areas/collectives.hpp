// Checks of the arguments of collectives, and their nonblocking and persistent forms.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "mpi/bindings/arguments/buffers.hpp"
#include "mpi/bindings/calls/wrapper.hpp"
#include "mpi/engine/progress/persistent_request.hpp"
#include "mpi/services/collectives/collectives.hpp"

namespace tessera::mpi::bindings {

inline bool is_root(const Communicator& comm, int root) { return root == (comm.is_inter() ? kRoot : comm.rank()); }

// Whether the buffer counts that a rooted call has in every rank, such as the send buffer of a gather.
inline bool has_own_block(const Communicator& comm, int root, const void* address) {
  return comm.is_inter() ? root >= 0 : root != comm.rank() || !is_in_place(address);
}

// An intercommunicator allows no MPI_IN_PLACE: the check of the buffer then refuses it.
inline bool sends_apart(const Communicator& comm, const void* sendbuf) {
  return comm.is_inter() || !is_in_place(sendbuf);
}

inline Blocks to_blocks(const void* address, std::int64_t count, const Datatype& type, const char* name) {
  return {to_buffer(address, count, type, name), count * type.extent()};
}
Blocks to_blocks(const void* address, Blocks::Numbers counts, Blocks::Numbers displacements, const Datatype& type,
                 const char* name);
// The types of empty blocks are not looked at.
Blocks to_blocks(const void* address, Blocks::Numbers counts, Blocks::Numbers displacements,
                 std::span<const MPI_Datatype> types, const char* name, const char* types_name);

[[noreturn, gnu::cold]] void reject_same_buffers();

// These refuse a send buffer that is also the place where it is received, and pass it on.
inline const Data& apart(const Data& sent, const Blocks& received, const Communicator& comm) {
  if (sent.bytes > 0 && received.is_present() && !comm.is_inter()) {
    const Buffer own = received[comm.rank()];
    if (own.base == sent.base && own.layout == sent.layout && own.bytes > 0) reject_same_buffers();
  }
  return sent;
}
inline const Blocks& apart(const Blocks& sent, const Blocks& received, const Communicator& comm) {
  if (sent.is_present() && !comm.is_inter()) apart(Data(sent[comm.rank()]), received, comm);
  return sent;
}

// A rank that sends `count` elements and gets `received` of them. A negative number says that it has no such buffer.
inline Reduction to_reduction(const void* sendbuf, void* recvbuf, std::int64_t count, std::int64_t received,
                              const Datatype& type, const Operation& op, const Communicator& comm) {
  op.check_for_reduction(type);
  if (received >= 0 && !sends_apart(comm, sendbuf)) {
    check_buffer(recvbuf, count, type, "recvbuf");
    return {recvbuf, recvbuf, count, type, op};
  }
  check_buffer(sendbuf, count, type, "sendbuf");
  if (received <= 0) return {sendbuf, received == 0 ? recvbuf : nullptr, count, type, op};
  check_buffer(recvbuf, received, type, "recvbuf");
  if (sendbuf == recvbuf && type.size() > 0) reject_same_buffers();
  return {sendbuf, recvbuf, count, type, op};
}

Reduction to_rooted_reduction(const void* sendbuf, void* recvbuf, std::int64_t count, const Datatype* type,
                              const Operation* op, int root, const Communicator& comm);
Reduction to_scan(const void* sendbuf, void* recvbuf, std::int64_t count, const Datatype& type, const Operation& op,
                  const Communicator& comm, bool has_result);
inline Reduction to_scattered_reduction(const void* sendbuf, void* recvbuf, const Shares& shares, const Datatype& type,
                                        const Operation& op, const Communicator& comm) {
  return to_reduction(sendbuf, recvbuf, shares.first(comm.size()), shares.count(comm.rank()), type, op, comm);
}

// These throw unless the communicator has a topology.
std::int64_t source_count(const Communicator& comm);
std::int64_t destination_count(const Communicator& comm);

inline Ref<Request> nonblocking(Communicator& comm, Task task) {
  Ref<Request> request = std::move(task).request();
  request->owner = comm;
  return request;
}

template <class... Arguments>
Ref<Request> persistent(Communicator& comm, Task (*collective)(const CollectiveCall&, Arguments...),
                        std::type_identity_t<Arguments>... arguments) {
  Ref<Request> request = new PersistentRequest([collective, call = CollectiveCall::persistent(comm), arguments...] {
    return collective(call, arguments...).request();
  });
  request->owner = comm;
  return request;
}

}  // namespace tessera::mpi::bindings
