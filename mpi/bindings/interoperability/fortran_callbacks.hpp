// The program's Fortran callbacks, which take all their arguments by reference and give their code in the last.
#pragma once

#include <mpi.h>

#include <string_view>

#include "mpi/bindings/handles/keyvals.hpp"
#include "mpi/engine/progress/request.hpp"

namespace tessera::mpi::bindings {

// The values are of the type of `state`: int for the calls of MPI-1, and otherwise MPI_Aint.
template <class Value>
int create_fortran_keyval(ObjectKind kind, MPIR_Fortran_procedure* copy, MPIR_Fortran_procedure* erase, Value state);

Ref<ErrorHandler> fortran_error_handler(ObjectKind kind, HandleTable& table, MPIR_Fortran_procedure* procedure);
Operation::Function fortran_user_function(MPIR_Fortran_procedure* procedure);

// The callbacks are given the program's own variable as their state.
Ref<Request> start_fortran_request(MPIR_Fortran_procedure* query, MPIR_Fortran_procedure* free,
                                   MPIR_Fortran_procedure* cancel, void* state);

template <class Count>
void define_fortran_datarep(std::string_view name, MPIR_Fortran_procedure* read, MPIR_Fortran_procedure* write,
                            MPIR_Fortran_procedure* extent, MPI_Aint state);

}  // namespace tessera::mpi::bindings
