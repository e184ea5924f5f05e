// Joining two groups into an intercommunicator, through one leader on each side.
#pragma once

#include <string_view>

#include "mpi/services/communicators/leader_exchange.hpp"

namespace tessera::mpi {

// The groups may be of different jobs.
Ref<Communicator> create_intercommunicator(Communicator& local, int leader, OtherLeader other);

// MPI_Intercomm_create and MPI_Intercomm_create_from_groups. The pointers are null except at the leader.
Ref<Communicator> intercommunicator_through(Communicator& local, int leader, const Communicator* peers,
                                            int remote_leader, int tag);
Ref<Communicator> intercommunicator_from_groups(Group& local, int leader, const Group* remote, int remote_leader,
                                                std::string_view tag, const Info* hints, ErrorHandler& handler);

}  // namespace tessera::mpi
