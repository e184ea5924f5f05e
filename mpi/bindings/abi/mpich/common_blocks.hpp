// The layouts of modules/common_blocks.inc.
#pragma once

#include <mpi.h>

namespace tessera::mpi::fortran {

struct FirstBlock {
  int bottom;
  int in_place;
  MPI_Status status_ignore;
};
struct SecondBlock {
  MPI_Status statuses_ignore;
  int errcodes_ignore;
};
struct CharacterBlock {
  char argvs_null;
  char argv_null;
};

}  // namespace tessera::mpi::fortran
