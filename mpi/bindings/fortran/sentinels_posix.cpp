#include "mpi/bindings/fortran/loaded_variables.hpp"
#include "mpi/bindings/fortran/sentinels.hpp"

namespace tessera::mpi::fortran {

#pragma GCC visibility push(default)
extern "C" {
MPIR_Fortran_procedure conversion_null __asm__("mpi_conversion_fn_null_");
MPIR_Fortran_procedure large_conversion_null __asm__("mpi_conversion_fn_null_c_");
}
#pragma GCC visibility pop

extern "C" MPIR_Fortran_procedure fortran_convert_nothing;

// A library that was loaded privately, or that binds its own symbols first, has copies of its own.
int sentinel_at(const void* address) {
  // Never destroyed, since programs call MPI from their exit handlers.
  static auto& variables = *new LoadedVariables(sentinel_variables());
  const LoadedVariables::Variable* const variable = variables.at(address);
  return variable != nullptr ? variable->meaning : kNone;
}

// A program that is not position-independent knows a function by the address of its own stub.
MPIR_Fortran_procedure* unless_null_conversion(MPIR_Fortran_procedure* procedure) {
  const bool is_null =
      procedure == fortran_convert_nothing || procedure == conversion_null || procedure == large_conversion_null;
  return is_null ? nullptr : procedure;
}

}  // namespace tessera::mpi::fortran
