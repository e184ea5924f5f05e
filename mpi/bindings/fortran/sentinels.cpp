#include "mpi/bindings/fortran/sentinels.hpp"

namespace tessera::mpi::fortran {

#pragma GCC visibility push(default)
extern "C" {
MPIR_Fortran_procedure conversion_null __asm__("mpi_conversion_fn_null_");
MPIR_Fortran_procedure large_conversion_null __asm__("mpi_conversion_fn_null_c_");
}
#pragma GCC visibility pop

extern "C" MPIR_Fortran_procedure fortran_convert_nothing;

namespace {

// A library that was loaded privately, or that binds its own symbols first, has copies of its own.
int sentinel_at(const void* address) {
  // Never destroyed, since programs call MPI from their exit handlers.
  static auto& variables = *new LoadedVariables(sentinel_variables());
  const LoadedVariables::Variable* const variable = variables.at(address);
  return variable != nullptr ? variable->meaning : kNone;
}

}  // namespace

// NOLINTBEGIN(performance-no-int-to-ptr)
void* to_buffer(const void* buffer) {
  switch (sentinel_at(buffer)) {
    case kInPlace:
      return MPI_IN_PLACE;
    case kBottom:
      return MPI_BOTTOM;
    case kAutomatic:
      return MPI_BUFFER_AUTOMATIC;
    default:
      return const_cast<void*>(buffer);
  }
}

MPI_Status* to_status(const MPI_Status* status) {
  return sentinel_at(status) == kNoStatus ? MPI_STATUS_IGNORE : const_cast<MPI_Status*>(status);
}

int* to_errcodes(int* codes) { return sentinel_at(codes) == kNoErrcodes ? MPI_ERRCODES_IGNORE : codes; }

int* to_weights(const int* weights) {
  const int sentinel = sentinel_at(weights);
  if (sentinel == kUnweighted) return MPI_UNWEIGHTED;
  return sentinel == kEmptyWeights ? MPI_WEIGHTS_EMPTY : const_cast<int*>(weights);
}

// NOLINTEND(performance-no-int-to-ptr)

bool is_null_argv(const char* argv) { return sentinel_at(argv) == kNoArgv; }

// A program that is not position-independent knows a function by the address of its own stub.
MPIR_Fortran_procedure* unless_null_conversion(MPIR_Fortran_procedure* procedure) {
  const bool is_null =
      procedure == fortran_convert_nothing || procedure == conversion_null || procedure == large_conversion_null;
  return is_null ? nullptr : procedure;
}

}  // namespace tessera::mpi::fortran
