// Waiting for and testing requests. It is all about the user's handles and statuses, and so belongs here.
#pragma once

#include <mpi.h>

#include <span>

#include "mpi/base/object.hpp"

namespace tessera::mpi::bindings {

using Requests = std::span<MPI_Request>;

enum class Blocking { yes, no };
// MPI_Request_get_status and its kin look at a request and leave it as it is.
enum class Effect { conclude, look };

Requests to_requests(const MPI_Request* handles, int count, const char* name);
MPI_Status* to_statuses(MPI_Status* statuses, int count, const char* name);
// Whose handler hears of a wrong use of this request.
Object* owner_of_request(const MPI_Request* handle);

// These store their results before they throw for a request that failed.
void wait_one(MPI_Request& handle, MPI_Status* status);
void test_one(MPI_Request& handle, int& flag, MPI_Status* status, Effect effect);
void wait_all(Requests handles, MPI_Status* statuses);
void test_all(Requests handles, int& flag, MPI_Status* statuses, Effect effect);
// It waits unless there is a flag.
void complete_any(Requests handles, int& index, int* flag, MPI_Status* status, Effect effect);
void complete_some(Requests handles, int& count, int* indices, MPI_Status* statuses, Blocking blocking, Effect effect);

void start_all(Requests handles);

}  // namespace tessera::mpi::bindings
