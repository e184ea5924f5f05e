// What the MPI_Abi_ calls tell about this library's binary interface.
#pragma once

#include <mpi.h>

#include "mpi/objects/info.hpp"

namespace tessera::mpi::bindings {

#ifdef MPI_ABI_VERSION
inline constexpr int kAbiVersion = MPI_ABI_VERSION;
inline constexpr int kAbiSubversion = MPI_ABI_SUBVERSION;
#else
inline constexpr int kAbiVersion = -1;
inline constexpr int kAbiSubversion = -1;
#endif

Ref<Info> abi_info();
Ref<Info> fortran_abi_info();
void put_fortran_booleans(int size, void* true_value, void* false_value);
[[noreturn]] void refuse_fortran_abi();

}  // namespace tessera::mpi::bindings
