! The module mpi_f08 on two ranks, with what another MPI's module makes a program import.
module callbacks
  use mpi_f08
  implicit none
  integer :: heard = 0
contains
  subroutine subtract(in, inout, length, type)
    use, intrinsic :: iso_c_binding
    type(c_ptr), value :: in, inout
    integer :: length
    type(MPI_Datatype) :: type
    integer, pointer :: left(:), right(:)
    call c_f_pointer(in, left, [length])
    call c_f_pointer(inout, right, [length])
    if (type /= MPI_INTEGER) error stop "operation's type"
    right = left - right
  end subroutine

  subroutine hear(comm, code)
    type(MPI_Comm) :: comm
    integer :: code
    if (comm == MPI_COMM_WORLD) call MPI_Error_class(code, heard)
  end subroutine

  integer function bytes_of(anything)
    class(*), intent(in) :: anything
    bytes_of = storage_size(anything) / 8
  end function
end module

program handles
  use callbacks
  implicit none
  integer :: rank, value, bytes, key, ierr, both(2)
  integer, asynchronous :: got
  integer(MPI_ADDRESS_KIND) :: attribute
  logical :: flag
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: statuses(2)
  type(MPI_Op) :: op
  type(MPI_Errhandler) :: handler
  type(MPI_Comm) :: comm

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Sizeof(1d0, bytes, ierr)
  if (bytes /= 8 .or. bytes_of(statuses(1)) /= 4 * MPI_STATUS_SIZE) error stop "sizes"

  call MPI_Irecv(got, 1, MPI_INTEGER, MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, requests(1))
  call MPI_Isend(rank, 1, MPI_INTEGER, 1 - rank, 3, MPI_COMM_WORLD, requests(2))
  call MPI_Waitall(2, requests, statuses)
  if (got /= 1 - rank .or. statuses(1)%MPI_SOURCE /= got) error stop "message"
  if (requests(1) /= MPI_REQUEST_NULL .or. requests(2) /= MPI_REQUEST_NULL) error stop "requests"

  call MPI_Alltoallw([rank, 10 + rank], [1, 1], [0, 4], [MPI_INTEGER, MPI_INTEGER], both, [1, 1], [0, 4], &
                     [MPI_INTEGER, MPI_INTEGER], MPI_COMM_WORLD)
  if (any(both /= 10 * rank + [0, 1])) error stop "array of types"

  value = 10 - 7 * rank
  call MPI_Op_create(subtract, .false., op)
  call MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INTEGER, op, MPI_COMM_WORLD)
  if (value /= 7) error stop "operation"

  call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, 0_MPI_ADDRESS_KIND)
  call MPI_Comm_set_attr(MPI_COMM_SELF, key, 42_MPI_ADDRESS_KIND)
  call MPI_Comm_dup(MPI_COMM_SELF, comm)
  call MPI_Comm_get_attr(comm, key, attribute, flag)
  if (.not. flag .or. attribute /= 42) error stop "attribute"

  call MPI_Comm_create_errhandler(hear, handler)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler)
  call MPI_Send(rank, 1, MPI_INTEGER, 9, 0, MPI_COMM_WORLD, ierr)
  if (heard /= MPI_ERR_RANK) error stop "handler"
  call MPI_Finalize()
  if (rank == 0) print *, "passed"
end program
