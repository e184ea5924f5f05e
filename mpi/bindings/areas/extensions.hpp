// What the calls of api/extensions.api need. The code of each ABI's own is in its folder in abi.
#pragma once

#include <mpi.h>

#include <span>
#include <string>

#include "mpi/bindings/handles/table.hpp"
#include "mpi/engine/progress/request.hpp"
#include "mpi/objects/communicator.hpp"
#include "mpi/objects/info.hpp"

namespace tessera::mpi::bindings {

template <class Result = void>
Result unsupported(const char* feature) {
  fail(ErrorClass::unsupported_operation, "Tessera does not provide {}, an extension of another MPI", feature);
}

#ifdef MPICH
void check_gpu_type(int type);
std::string hexadecimal(const void* value, int bytes);

struct RequestClass {
  MPI_Grequest_query_function* query;
  MPI_Grequest_free_function* free;
  MPI_Grequest_cancel_function* cancel;
  MPIX_Grequest_poll_function* poll;
};

MPIX_Grequest_class add_request_class(const RequestClass& functions);
RequestClass request_class(MPIX_Grequest_class number);
Ref<Request> start_polled_request(const RequestClass& functions, void* state);

// It only names a serial context. All of them share the one engine.
class Stream final : public Object {};
extern HandleTable stream_handles;

Ref<Stream> make_stream(const Info* hints);
Ref<Communicator> make_stream_comm(Communicator& comm, std::span<const MPIX_Stream> streams);
MPIX_Stream stream_of(const Communicator& comm, int index);
// What carries the messages for one of the receiver's streams.
Communicator& channel_of(Communicator& comm, int index);
#endif

#ifdef MSMPI_VER
// The callback runs on the calling thread, in its first alertable wait after the request has completed.
void queue_apc_on_completion(Request& request, MSMPI_Request_callback* callback, MPI_Status& status);

// A first-come, first-served lock for the program's threads. One that queues for it interrupts the wait.
void acquire_queue_lock();
void release_queue_lock();
void wait_some_interruptibly(std::span<MPI_Request> handles, int& count, int* indices, MPI_Status* statuses);
#endif

}  // namespace tessera::mpi::bindings
