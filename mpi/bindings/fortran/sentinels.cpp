#include "mpi/bindings/fortran/sentinels.hpp"

namespace tessera::mpi::fortran {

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

}  // namespace tessera::mpi::fortran
