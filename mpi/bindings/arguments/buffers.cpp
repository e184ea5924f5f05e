#include "mpi/bindings/arguments/buffers.hpp"

#include "mpi/objects/datatypes/constructors.hpp"
#include "protocol/job_variables.hpp"
#include "support/os/environment.hpp"

namespace tessera::mpi::bindings {

const bool kJobMixesSystems = environment_variable(kMixedSystemsVariable) == "1";

void reject_system_dependent(const Datatype& type, const char* name) {
  fail(ErrorClass::type,
       "argument {} is {}, which Windows and Linux do not store alike, and this job runs on both. Use a type of fixed "
       "size, such as MPI_INT64_T or MPI_DOUBLE",
       name, type.is_named() ? type.name : "a datatype that holds a long, a wchar_t or a long double");
}

Datatype& empty_type() {
  static Datatype* const type = datatypes::contiguous(0, Datatype::predefined(PredefinedType::byte)).leak();
  return *type;
}

void reject_uncommitted(MPI_Datatype handle, const char* name) {
  fail(ErrorClass::type, "argument {} is {:#x}, a datatype that MPI_Type_commit has not been called on", name,
       bits_of(handle));
}

void check_unusual_buffer(const void* address, std::int64_t count, const Datatype& type, const char* name) {
  if (count == 0 || type.size() == 0) return;
  if (is_in_place(address)) fail(ErrorClass::buffer, "argument {} is MPI_IN_PLACE, which is not allowed here", name);
  // A null pointer is MPI_BOTTOM, and fine with a type that holds addresses.
  if (type.true_lb() == 0) fail(ErrorClass::buffer, "argument {} is a null pointer, with a count of {}", name, count);
}

std::vector<Datatype*> to_committed(const MPI_Datatype* handles, std::int64_t length, const char* name) {
  std::vector<Datatype*> types;
  types.reserve(static_cast<std::size_t>(length));
  for (const MPI_Datatype handle : to_span(handles, length, name)) types.push_back(&to_committed(handle, name));
  return types;
}

}  // namespace tessera::mpi::bindings
