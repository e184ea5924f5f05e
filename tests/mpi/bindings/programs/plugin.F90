! A library that uses each kind of special argument, in the form of Fortran that FORM names.
subroutine use_special_arguments() bind(C)
#if FORM == 2008
  use mpi_f08
  implicit none
  type(MPI_Datatype) :: absolute
  type(MPI_Comm) :: graph
  type(MPI_Request) :: requests(1)
#define FIRST_TAG MPI_STATUSES_IGNORE(1)%MPI_TAG
#define TAG MPI_STATUS_IGNORE%MPI_TAG
#else
#if FORM == 90
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: absolute, graph, requests(1)
#define FIRST_TAG MPI_STATUSES_IGNORE(MPI_TAG, 1)
#define TAG MPI_STATUS_IGNORE(MPI_TAG)
#endif
  integer, volatile :: value
  integer :: ranks, sources, destinations, code
  integer(MPI_ADDRESS_KIND) :: address(1)
  logical :: is_weighted

  call MPI_Comm_size(MPI_COMM_WORLD, ranks, code)
  value = 5
  call MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, code)
  if (value /= 5 * ranks) error stop "MPI_IN_PLACE"

  call MPI_Get_address(value, address(1), code)
  call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute, code)
  call MPI_Type_commit(absolute, code)
  call MPI_Sendrecv(77, 1, MPI_INTEGER, 0, 9, MPI_BOTTOM, 1, absolute, 0, 9, MPI_COMM_SELF, MPI_STATUS_IGNORE, code)
  if (value /= 77) error stop "MPI_BOTTOM"
  if (TAG == 9) error stop "MPI_STATUS_IGNORE"

  call MPI_Irecv(value, 1, MPI_INTEGER, 0, 9, MPI_COMM_SELF, requests(1), code)
  call MPI_Send(78, 1, MPI_INTEGER, 0, 9, MPI_COMM_SELF, code)
  call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE, code)
  if (FIRST_TAG == 9) error stop "MPI_STATUSES_IGNORE"

  call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, [0], MPI_UNWEIGHTED, 1, [0], MPI_UNWEIGHTED, MPI_INFO_NULL, &
                                      .false., graph, code)
  call MPI_Dist_graph_neighbors_count(graph, sources, destinations, is_weighted, code)
  if (is_weighted) error stop "MPI_UNWEIGHTED"
end subroutine
