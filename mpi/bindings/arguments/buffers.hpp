// Checks of a buffer with its count and datatype.
#pragma once

#include "mpi/bindings/handles/table.hpp"
#include "mpi/objects/datatype.hpp"

namespace tessera::mpi::bindings {

[[noreturn, gnu::cold]] void reject_uncommitted(MPI_Datatype handle, const char* name);
[[gnu::cold]] void check_unusual_buffer(const void* address, std::int64_t count, const Datatype& type,
                                        const char* name);
[[noreturn, gnu::cold]] void reject_system_dependent(const Datatype& type, const char* name);

// Whether the job has both Windows and Linux nodes.
extern const bool kJobMixesSystems;

inline Datatype& to_committed_anywhere(MPI_Datatype handle, const char* name) {
  auto& type = datatype_handles.object<Datatype>(handle, name);
  if (!type.is_committed()) reject_uncommitted(handle, name);
  return type;
}

inline Datatype& to_committed(MPI_Datatype handle, const char* name) {
  Datatype& type = to_committed_anywhere(handle, name);
  if (type.is_system_dependent() && kJobMixesSystems) reject_system_dependent(type, name);
  return type;
}

// Programs written for MPICH pass MPI_DATATYPE_NULL with a count of 0.
[[gnu::cold]] Datatype& empty_type();
inline Datatype& to_committed_unless_none(MPI_Datatype handle, std::int64_t count, const char* name) {
  return count == 0 && handle == MPI_DATATYPE_NULL ? empty_type() : to_committed(handle, name);
}

std::vector<Datatype*> to_committed(const MPI_Datatype* handles, std::int64_t length, const char* name);

inline void check_buffer(const void* address, std::int64_t count, const Datatype& type, const char* name) {
  if (address == nullptr || is_in_place(address)) check_unusual_buffer(address, count, type, name);
}

inline Buffer to_buffer(const void* address, std::int64_t count, const Datatype& type, const char* name) {
  check_buffer(address, count, type, name);
  return type.buffer(address, count);
}

}  // namespace tessera::mpi::bindings
