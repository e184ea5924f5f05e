// A rank's part of mpiexec -check. What it can see alone it reports in words. For what takes two ranks to see, it
// records events, which mpiexec compares.
#pragma once

#include <string_view>

#include "mpi/diagnostics/profiled_call.hpp"
#include "mpi/engine/progress/request.hpp"

namespace tessera::mpi {

void check_call(const ProfiledCall& call, const profiling::Event& event);
// The data that the last checked call sends must stay as they are until the program has seen this request complete.
void guard_send_buffer(Request& request);
void check_after(std::string_view function);

// Fills in a message event's `data` and `signature`.
void describe_message(profiling::Event& event, const Buffer& data);

// What the program still holds when MPI ends.
struct Leftovers {
  std::ptrdiff_t active_requests, messages, files;
  std::ptrdiff_t inactive_requests, datatypes, communicators, windows, groups, operations, infos;
};
void report_leftovers(const Leftovers& left);

}  // namespace tessera::mpi
