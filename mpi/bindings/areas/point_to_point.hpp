#pragma once

#include "mpi/bindings/calls/wrapper.hpp"
#include "mpi/services/point_to_point/buffered.hpp"
#include "mpi/services/point_to_point/generalized_request.hpp"

namespace tessera::mpi::bindings {

inline void attach_send_buffer(Ref<SendBuffer>& slot, void* buffer, std::int64_t size) {
  const bool is_automatic = buffer == MPI_BUFFER_AUTOMATIC;  // NOLINT(performance-no-int-to-ptr)
  if (!is_automatic && size < 0) reject(ErrorClass::arg, "size", size, "is negative");
  if (buffer == nullptr && size > 0) fail(ErrorClass::buffer, "buffer is a null pointer, but size is {}", size);
  p2p::attach_buffer(slot, {buffer, size}, is_automatic);
}

inline Buffer to_partitioned_buffer(const void* address, int partitions, std::int64_t count, const Datatype& type) {
  if (count < 0) reject(ErrorClass::count, "count", count, "is negative");
  return to_buffer(address, partitions * count, type, "buf");
}

// The program may free its handle and still pass a copy to MPI_Grequest_complete, so that call holds a use of its own.
inline Ref<Request> held_until_declared_complete(Ref<Request> request) {
  request_handles.publish<MPI_Request>(request);
  return request;
}

inline void declare_complete(Request& request, MPI_Request handle) {
  GeneralizedRequest::declare_complete(request);
  request_handles.retire(handle);
  // If it was freed, this lets go of it, and so calls its free function.
  make_progress();
}

}  // namespace tessera::mpi::bindings
