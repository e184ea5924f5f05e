// gfortran cannot import a common block from a DLL, so each of its programs and DLLs has an MPI_IN_PLACE of its own.
// The Fortran link library tells msmpi.dll of them. This interface is between the two, and so must never change.
#pragma once

#include "mpi/bindings/abi/mpich/common_blocks.hpp"

namespace tessera::mpi::fortran {

struct CommonBlocks {
  FirstBlock* first;
  SecondBlock* second;
  CharacterBlock* characters;
  int* unweighted;
  int* weights_empty;
  int* buffer_automatic;
};

struct F08Variables {
  int* bottom;
  int* in_place;
  int* buffer_automatic;
  MPI_F08_status* status_ignore;
  MPI_F08_status* statuses_ignore;
  int* errcodes_ignore;
  int* unweighted;
  int* weights_empty;
  char* argv_null;
  char* argvs_null;
};

struct ProgramVariables {
  CommonBlocks blocks;
  CommonBlocks bare_blocks;  // for -fno-underscoring
  F08Variables f08;
};

extern "C" TESSERA_MPI_API void MPIR_Add_fortran_variables(const ProgramVariables* variables);
extern "C" TESSERA_MPI_API void MPIR_Remove_fortran_variables(const ProgramVariables* variables);

}  // namespace tessera::mpi::fortran
