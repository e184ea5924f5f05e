// A status is laid out alike in C and in all forms of Fortran.
#pragma once

#include <mpi.h>

#include <cstring>

#include "mpi/base/error.hpp"

namespace tessera::mpi::bindings {

inline void copy_status(const void* from, void* to) {
  if (from == nullptr || from == MPI_STATUS_IGNORE || to == MPI_STATUS_IGNORE) {
    fail(ErrorClass::arg, "a status that is ignored cannot be converted");
  }
  std::memcpy(to, from, sizeof(MPI_Status));
}

}  // namespace tessera::mpi::bindings
