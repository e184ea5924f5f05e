// Joining two groups into an intercommunicator, through one leader on each side.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "mpi/services/communicators/oob_channel.hpp"

namespace tessera::mpi {

// Only the leader runs `work`. All members get its result, or throw the Error that it threw.
std::string run_at_leader(Communicator& comm, int leader, const std::function<std::string()>& work);

// Only the leader calls `reach_other_leader`. The groups may be of different jobs.
Ref<Communicator> create_intercommunicator(Communicator& local, int leader,
                                           const std::function<OobChannel()>& reach_other_leader);

// MPI_Intercomm_create and MPI_Intercomm_create_from_groups. The pointers are null except at the leader.
Ref<Communicator> intercommunicator_through(Communicator& local, int leader, const Communicator* peers,
                                            int remote_leader, int tag);
Ref<Communicator> intercommunicator_from_groups(Group& local, int leader, const Group* remote, int remote_leader,
                                                std::string_view tag, const Info* hints, ErrorHandler& handler);

}  // namespace tessera::mpi
