#include "mpi/bindings/calls/profiling.hpp"

#include <algorithm>

#include "mpi/bindings/calls/call.hpp"
#include "mpi/bindings/handles/table.hpp"
#include "mpi/diagnostics/checker.hpp"
#include "mpi/engine/job/runtime.hpp"

namespace tessera::mpi::bindings {
namespace {

Leftovers count_leftovers() {
  const std::vector<const Object*> requests = request_handles.in_use();
  const auto active = std::ranges::count_if(
      requests, [](const Object* each) { return static_cast<const Request*>(each)->is_active(); });
  const auto datatypes = std::ranges::count_if(datatype_handles.in_use(), [](const Object* each) {
    return !static_cast<const Datatype*>(each)->is_predefined();
  });
  return {.active_requests = active,
          .messages = std::ssize(message_handles.in_use()),
          .files = std::ssize(file_handles.in_use()),
          .inactive_requests = std::ssize(requests) - active,
          .datatypes = datatypes,
          .communicators = std::ssize(comm_handles.in_use()),
          .windows = std::ssize(win_handles.in_use()),
          .groups = std::ssize(group_handles.in_use()),
          .operations = std::ssize(op_handles.in_use()),
          .infos = std::ssize(info_handles.in_use())};
}

}  // namespace

std::vector<const Datatype*> datatypes_of(std::span<const MPI_Datatype> types) {
  std::vector<const Datatype*> found;
  found.reserve(types.size());
  for (const MPI_Datatype handle : types) {
    const Datatype* const type = datatype_handles.find<Datatype>(handle);
    found.push_back(type != nullptr ? type : &Datatype::predefined(PredefinedType::byte));
  }
  return found;
}

void check_request(MPI_Request request) {
  if (profiler::current_call() != nullptr) guard_send_buffer(*request_handles.find<Request>(request));
}

void Call::leave_profiler(const char* name) {
  if (is_checked && profiler::current_call() != nullptr)
    is_engine_running() ? check_after(name) : report_leftovers(count_leftovers());
  profiler::leave();
}

}  // namespace tessera::mpi::bindings
