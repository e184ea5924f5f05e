// Making communicators. Each function is collective, and gives null where the standard gives MPI_COMM_NULL.
#pragma once

#include <optional>
#include <string_view>

#include "mpi/engine/progress/request.hpp"
#include "mpi/objects/communicator.hpp"

namespace tessera::mpi {

struct PendingDuplicate {
  Ref<Communicator> comm;  // usable once the request is complete
  Ref<Request> request;
};

// A duplicate has the original's topology, error handler and copied attributes, but only the hints given here.
PendingDuplicate start_duplicate(Communicator& comm, const Info* hints);
Ref<Communicator> duplicate(Communicator& comm, const Info* hints);
// The same groups and nothing else, for a window, a file or a topology.
Ref<Communicator> private_duplicate(Communicator& comm);

Ref<Communicator> split_by_color(Communicator& comm, std::optional<int> color, int key);
Ref<Communicator> create(Communicator& comm, const Group& group);
// These two are collective only over the group.
Ref<Communicator> create_among(Communicator& comm, Group& group, int tag);
Ref<Communicator> create_from_group(Group& group, std::string_view tag, const Info* hints, ErrorHandler& handler);

Ref<Communicator> merge(Communicator& inter, bool high);

}  // namespace tessera::mpi
