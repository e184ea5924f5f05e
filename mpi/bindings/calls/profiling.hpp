// Turns the handles that the diagnostics need into objects. generator/profiling.py writes the calls of these.
#pragma once

#include <mpi.h>

#include <optional>
#include <span>
#include <vector>

#include "mpi/diagnostics/profiled_call.hpp"

namespace tessera::mpi::bindings {

inline const Datatype* datatypes_of(const Datatype& type) { return &type; }
inline const Datatype* datatypes_of(const Datatype* type) { return type; }
// The type of an empty block need not be valid, and is given as MPI_BYTE.
std::vector<const Datatype*> datatypes_of(std::span<const MPI_Datatype> types);
template <class Type>
auto datatypes_of(const std::optional<Type>& type) {
  return type ? datatypes_of(*type) : decltype(datatypes_of(*type)){};
}

inline const Operation* operation_of(const Operation& op) { return &op; }
inline const Operation* operation_of(const Operation* op) { return op; }

// For the request of the call that was last profiled.
void check_request(MPI_Request request);

}  // namespace tessera::mpi::bindings
