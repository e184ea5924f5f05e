#pragma once

#include "mpi/objects/operation.hpp"
#include "mpi/objects/predefined_type.hpp"

namespace tessera::mpi {

// The fastest that this processor can run. Null if the operation is not defined on the type, and for `replace` and
// `no_op`.
Kernel choose_kernel(PredefinedOperation operation, PredefinedType type);
// For pairs as they lie in an array of C structs, padding included.
Kernel choose_kernel_for_structs(PredefinedOperation operation, PredefinedType pair);

}  // namespace tessera::mpi
