// It is linked into programs, perhaps twice and with no C++ library.
#include "mpi/bindings/abi/msmpi/program_variables.hpp"

namespace tessera::mpi::fortran {

// C++ has no common symbols. The linker gives each the size of its largest copy, and no block has 64 bytes.
#define TESSERA_COMMON_BLOCK(Type, name) \
  extern Type name, name##_;             \
  __asm__(".comm " #name ", 64, 6\n.comm " #name "_, 64, 6");
#define TESSERA_F08_VARIABLE(Type, name) extern Type f08_##name __asm__("__mpi_f08_link_constants_MOD_mpi_" #name);

extern "C" {
TESSERA_COMMON_BLOCK(FirstBlock, mpipriv1)
TESSERA_COMMON_BLOCK(SecondBlock, mpipriv2)
TESSERA_COMMON_BLOCK(CharacterBlock, mpiprivc)
TESSERA_COMMON_BLOCK(int, mpifcmb5)
TESSERA_COMMON_BLOCK(int, mpifcmb9)
TESSERA_COMMON_BLOCK(int, mpifcmba)

extern int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
extern MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
TESSERA_F08_VARIABLE(int, buffer_automatic)
TESSERA_F08_VARIABLE(int, errcodes_ignore)
TESSERA_F08_VARIABLE(int, unweighted)
TESSERA_F08_VARIABLE(int, weights_empty)
TESSERA_F08_VARIABLE(char, argv_null)
TESSERA_F08_VARIABLE(char, argvs_null)
}

namespace {

const ProgramVariables kVariables{
    {&mpipriv1_, &mpipriv2_, &mpiprivc_, &mpifcmb5_, &mpifcmb9_, &mpifcmba_},
    {&mpipriv1, &mpipriv2, &mpiprivc, &mpifcmb5, &mpifcmb9, &mpifcmba},
    {&MPIR_F08_MPI_BOTTOM, &MPIR_F08_MPI_IN_PLACE, &f08_buffer_automatic, &MPIR_F08_MPI_STATUS_IGNORE_OBJ,
     &MPIR_F08_MPI_STATUSES_IGNORE_OBJ, &f08_errcodes_ignore, &f08_unweighted, &f08_weights_empty, &f08_argv_null,
     &f08_argvs_null}};

// Before the program's own constructors, and after its exit handlers.
[[gnu::constructor(101)]] void add_variables() { MPIR_Add_fortran_variables(&kVariables); }
[[gnu::destructor(101)]] void remove_variables() { MPIR_Remove_fortran_variables(&kVariables); }

}  // namespace
}  // namespace tessera::mpi::fortran
