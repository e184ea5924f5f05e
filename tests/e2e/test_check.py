"""mpiexec -check."""

import pytest
from jobs import PREFIX, mpiexec

OBSERVED = PREFIX / "tests" / "e2e-observed"


def check(program):
    return mpiexec("-check", "-n", 2, OBSERVED, program)


@pytest.mark.parametrize("program", ["correct", "flood"])
def test_correct_program_passes(program):
    result = check(program)
    assert (result.returncode, result.stderr) == (0, "mpiexec: check: no mistake was found.\n")


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("roots", 'collective call 1 on "MPI_COMM_WORLD", the roots differ.\n  Rank 0 calls MPI_Bcast with root 0.'),
        ("buffering", "it relies on buffering"),
        ("operations", "Rank 0 calls MPI_Allreduce with MPI_MAX.\n  Rank 1 calls MPI_Allreduce with MPI_MIN."),
        ("sizes", "the sizes differ.\n  Rank 0 calls MPI_Bcast with 4 bytes of MPI_INT."),
        ("shares", "In MPI_Gatherv, some rank sends another more or less"),
        ("order", "the functions differ.\n  Rank 0 calls MPI_Allreduce.\n  Rank 1 calls MPI_Allgather."),
        ("types", "Rank 0 sends 8 bytes of MPI_INT by MPI_Send.\n  Rank 1 receives 8 bytes of MPI_FLOAT by MPI_Recv."),
        ("reuse", "in rank 0, the send buffer of MPI_Isend to rank 1 with tag 5 was changed before MPI_Wait."),
        ("leftovers", "in rank 0, 1 request was never completed"),
        ("leftovers", "in rank 1, a message of 4 bytes from rank 0 with tag 9 was never received."),
    ],
)
def test_mistake_is_named_and_fails_the_job(program, words):
    result = check(program)
    assert words in result.stderr
    assert result.returncode != 0


@pytest.mark.parametrize("program", ["operations", "types", "reuse", "leftovers", "buffering"])
def test_the_mistake_goes_unnoticed_otherwise(program):
    assert mpiexec("-n", 2, OBSERVED, program).returncode == 0


def test_objects_that_were_not_freed_are_only_noted():
    result = check("untidy")
    assert result.returncode == 0
    assert "check: note: in ranks 0-1, 1 datatype was never freed.\n" in result.stderr


def test_job_in_which_no_rank_was_seen_does_not_pass():
    result = mpiexec("-check", "true")
    assert result.returncode == 1 and "no rank was seen" in result.stderr
