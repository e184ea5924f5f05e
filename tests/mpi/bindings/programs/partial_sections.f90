! Calls that receive into part of a section with gaps, on two ranks. Each names the whole row a(2, :), while something
! else changes the rest of that row.
program partial_sections
  use mpi_f08
  implicit none
  integer, asynchronous :: a(3, 6), sent(2)
  integer :: rank, other
  type(MPI_Request) :: request

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  other = 1 - rank
  sent = [11, 22]
  a = 0

  call two_receives()
  call blocking_beside_a_pending_receive()
  call short_message()
  call interleaved_datatypes()
  call halves_of_an_element()
  call persistent()
  call collectives()
  call one_sided()
  call from_a_file()
  call MPI_Finalize()
  if (rank == 0) print *, "passed"

contains

  subroutine expect(row, what)
    integer, intent(in) :: row(6)
    character(*), intent(in) :: what
    if (any(a(2, :) /= row) .or. any(a(1:3:2, :) /= 0)) error stop what
    a = 0
  end subroutine

  subroutine send_to_self(values, tag)
    integer, intent(in) :: values(:), tag
    call MPI_Send(values, size(values), MPI_INTEGER, 0, tag, MPI_COMM_SELF)
  end subroutine

  subroutine two_receives()
    type(MPI_Request) :: second
    call MPI_Irecv(a(2, :), 2, MPI_INTEGER, 0, 1, MPI_COMM_SELF, request)
    call MPI_Irecv(a(2, 3:), 2, MPI_INTEGER, 0, 2, MPI_COMM_SELF, second)
    call send_to_self([33, 44], 2)
    call MPI_Wait(second, MPI_STATUS_IGNORE)
    call send_to_self(sent, 1)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call expect([11, 22, 33, 44, 0, 0], "two receives")
  end subroutine

  subroutine blocking_beside_a_pending_receive()
    call MPI_Irecv(a(2, 3:), 2, MPI_INTEGER, 0, 2, MPI_COMM_SELF, request)
    call MPI_Sendrecv([33, 44], 2, MPI_INTEGER, 0, 2, a(2, :), 2, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_SELF, &
                      MPI_STATUS_IGNORE)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call expect([0, 0, 33, 44, 0, 0], "blocking call")
  end subroutine

  subroutine short_message()
    call MPI_Irecv(a(2, :), 6, MPI_INTEGER, 0, 1, MPI_COMM_SELF, request)
    a(2, 6) = 6
    call send_to_self(sent, 1)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call expect([11, 22, 0, 0, 0, 6], "short message")
  end subroutine

  subroutine interleaved_datatypes()
    type(MPI_Datatype) :: every_other
    call MPI_Type_vector(2, 1, 2, MPI_INTEGER, every_other)
    call MPI_Type_commit(every_other)
    call MPI_Irecv(a(2, :), 1, every_other, 0, 1, MPI_COMM_SELF, request)
    call MPI_Type_free(every_other)
    a(2, 2) = 2
    call send_to_self(sent, 1)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call expect([11, 2, 22, 0, 0, 0], "datatype with holes")
  end subroutine

  subroutine halves_of_an_element()
    character(2), asynchronous :: pairs(2, 2)
    pairs = ".."
    call MPI_Irecv(pairs(1, :), 1, MPI_CHARACTER, 0, 1, MPI_COMM_SELF, request)
    pairs(1, 1)(2:2) = "b"
    call MPI_Send("a", 1, MPI_CHARACTER, 0, 1, MPI_COMM_SELF)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    if (pairs(1, 1) /= "ab") error stop "half an element"
  end subroutine

  ! The second round brings what the first did, to a row that has been cleared since.
  subroutine persistent()
    integer :: round
    call MPI_Recv_init(a(2, :), 2, MPI_INTEGER, 0, 1, MPI_COMM_SELF, request)
    do round = 1, 2
      call MPI_Start(request)
      a(2, 6) = round
      call send_to_self(sent, 1)
      call MPI_Wait(request, MPI_STATUS_IGNORE)
      call expect([11, 22, 0, 0, 0, round], "persistent receive")
    end do
    call MPI_Request_free(request)
  end subroutine

  ! Rank 1 joins only after rank 0 has changed its row, so rank 0's call is still under way then.
  subroutine collectives()
    integer, asynchronous :: counts(2), places(2)
    counts = 1
    places = [0, 2]
    if (rank == 1) call MPI_Recv(a, 0, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Iallgatherv(sent(rank + 1), 1, MPI_INTEGER, a(2, :), counts, places, MPI_INTEGER, MPI_COMM_WORLD, request)
    a(2, 2) = 2
    if (rank == 0) call MPI_Send(sent, 0, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call expect([11, 2, 22, 0, 0, 0], "vector collective")

    call MPI_Allreduce_init(sent, a(2, :), 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, request)
    if (rank == 1) call MPI_Recv(a, 0, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Start(request)
    a(2, 6) = 6
    if (rank == 0) call MPI_Send(sent, 0, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call MPI_Request_free(request)
    call expect([22, 44, 0, 0, 0, 6], "persistent collective")
  end subroutine

  subroutine one_sided()
    type(MPI_Win) :: win
    call MPI_Win_create(sent, 8_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
    call MPI_Win_lock_all(0, win)
    call MPI_Rget(a(2, :), 2, MPI_INTEGER, other, 0_MPI_ADDRESS_KIND, 2, MPI_INTEGER, win, request)
    call MPI_Get(a(2, 3:), 1, MPI_INTEGER, other, 1_MPI_ADDRESS_KIND, 1, MPI_INTEGER, win)
    a(2, 6) = 6
    call MPI_Win_unlock_all(win)
    call expect([11, 22, 22, 0, 0, 6], "gets")
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call expect([0, 0, 0, 0, 0, 0], "waiting for a get that is complete")
    call MPI_Win_free(win)
  end subroutine

  subroutine from_a_file()
    type(MPI_File) :: file
    call MPI_File_open(MPI_COMM_WORLD, "row", MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file)
    call MPI_File_write_at(file, 8_MPI_OFFSET_KIND * rank, sent, 2, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_iread_at_all(file, 8_MPI_OFFSET_KIND * rank, a(2, :), 2, MPI_INTEGER, request)
    a(2, 6) = 6
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call MPI_File_close(file)
    call expect([11, 22, 0, 0, 0, 6], "file")
  end subroutine
end program
