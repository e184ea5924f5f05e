! For -fdefault-integer-8, on two ranks: calls with MPI_INTEGER_KIND, and callbacks with default integers.
#ifdef F08
#define MODULE mpi_f08
#else
#define MODULE mpi
#endif

program wide_integers
  use MODULE
  implicit none
  integer, parameter :: k = MPI_INTEGER_KIND
  integer(k) :: rank, code, small, counts(2, 2)
  integer :: big, both(2)
#ifndef F08
  integer(k) :: op, key, copy
  integer(MPI_ADDRESS_KIND) :: value
  logical(k) :: flag
  external add, copy_key
#endif

  call MPI_Init(code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  small = rank + 1_k
  call MPI_Allreduce(MPI_IN_PLACE, small, 1_k, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, code)
  if (small /= 3) error stop "MPI_INTEGER"

  big = 2**40 + rank
  counts(1, :) = 1
  counts(2, :) = [1_k, 0_k]
  call MPI_Allgatherv(big, 1_k, MPI_INTEGER8, both, counts(1, :), counts(2, :), MPI_INTEGER8, MPI_COMM_WORLD, code)
  if (any(both /= 2**40 + [1, 0])) error stop "vector collective"

#ifndef F08
  call MPI_Op_create(add, .true._k, op, code)
  call MPI_Allreduce(MPI_IN_PLACE, both, 2_k, MPI_INTEGER8, op, MPI_COMM_WORLD, code)
  if (any(both /= 2**41 + [2, 0])) error stop "operation"

  call MPI_Comm_create_keyval(copy_key, MPI_COMM_NULL_DELETE_FN, key, 0_MPI_ADDRESS_KIND, code)
  call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 1_MPI_ADDRESS_KIND, code)
  call MPI_Comm_dup(MPI_COMM_WORLD, copy, code)
  call MPI_Comm_get_attr(copy, key, value, flag, code)
  if (.not. flag .or. value /= key) error stop "attribute"
#endif
  call MPI_Finalize(code)
  if (rank == 0) print *, "passed"
end program

#ifndef F08
subroutine add(in, inout, length, datatype)
  use mpi
  implicit none
  integer :: length, datatype, in(length), inout(length)
  if (datatype /= MPI_INTEGER8 .or. length > 2) error stop "an operation's arguments"
  inout = inout + in
end subroutine

subroutine copy_key(comm, key, state, value, copy, flag, code)
  use mpi
  implicit none
  integer :: comm, key, code
  integer(MPI_ADDRESS_KIND) :: state, value, copy
  logical :: flag
  copy = key
  flag = comm == MPI_COMM_WORLD
  code = MPI_SUCCESS
end subroutine
#endif
