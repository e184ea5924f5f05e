// What MPI_COMM_DUP_FN and its kin stand for, in the ABIs that descend from MPICH's.
#include <mpi.h>

#include <cstring>

int MPIR_Dup_fn(MPI_Comm /*oldcomm*/, int /*keyval*/, void* /*extra_state*/, void* attribute_val_in,
                void* attribute_val_out, int* flag) {
  std::memcpy(attribute_val_out, &attribute_val_in, sizeof attribute_val_in);
  *flag = 1;
  return MPI_SUCCESS;
}
