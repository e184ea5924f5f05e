"""A rank behind a wrapper that closes descriptors, as Python's subprocess does, or that drops variables."""

import os
import sys

import pytest
from programs import ACTOR, PREFIX, hellos, lines, mpiexec, needs

CLOSING = (sys.executable, "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))")
REPLACING = (sys.executable, "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], env={'A': '1'}))")
RAN_ALONE = "an MPI program there has run alone"
# The variables are from before MPI_Init, as os.environ's always are.
RANK_THAT_STARTS = f"""
import ctypes, os, subprocess, sys
mpi = ctypes.CDLL({str(PREFIX / "lib/libmpi.so.12")!r})
mpi.MPI_Init(None, None)
subprocess.run(sys.argv[1:], env=dict(os.environ), check=True)
mpi.MPI_Finalize()
subprocess.run(sys.argv[1:], env=dict(os.environ), check=True)
"""


def sizes(result):
    return [int(rank["size"]) for rank in hellos(result)]


def test_rank_finds_its_agent(for_mpich):
    assert lines(mpiexec("-n", 3, *CLOSING, *CLOSING, for_mpich)) == ["Tessera 3"]


def test_wrapper_may_run_two_programs_in_turn():
    assert sizes(mpiexec("-n", 2, *CLOSING, "sh", "-c", '"$0" hello && "$0" hello', ACTOR)) == [2] * 4


def test_socket_of_the_programs_own_at_that_number_is_left_alone():
    takes_number = f"""
import ctypes, os, socket
ours, theirs = socket.socketpair()
number = os.dup2(theirs.fileno(), int(os.environ["PMI_FD"]))
mpi = ctypes.CDLL({str(PREFIX / "lib/libmpi.so.12")!r})
mpi.MPI_Init(None, None)
mpi.MPI_Finalize()
os.write(number, b"untouched")
print(ours.recv(99).decode())
"""
    assert lines(mpiexec("-n", 2, sys.executable, "-c", takes_number)) == ["untouched"] * 2


@pytest.mark.parametrize("wrapper", [(), CLOSING], ids=["direct", "wrapped"])
def test_program_started_with_old_variables_is_a_job_of_its_own(wrapper):
    assert sizes(mpiexec("-n", 2, *wrapper, sys.executable, "-c", RANK_THAT_STARTS, ACTOR, "hello")) == [1] * 4


@pytest.mark.parametrize(
    "wrapper",
    [
        REPLACING,
        (*REPLACING, "/usr/bin/setsid", "--wait", *CLOSING),
        (sys.executable, "-c", "import os, sys; os.execve(sys.argv[1], sys.argv[1:], {})"),
        ("env", "-u", "PMI_FD"),
    ],
    ids=["child", "grandchild", "exec", "unset"],
)
def test_rank_without_the_jobs_variables_is_reported_once(wrapper):
    result = mpiexec("-n", 3, *wrapper, ACTOR, "hello")
    assert sizes(result) == [1] * 3
    assert result.stderr.count(RAN_ALONE) == 1


def test_rank_without_the_jobs_variables_is_reported_on_another_mpi(for_mpich):
    # The agent has to find it running, so on a slow machine it is given more time.
    for seconds in (1, 4, 20):
        result = mpiexec("-n", 2, *REPLACING, for_mpich, f"/bin/sleep {seconds}")
        assert lines(result) == ["MPICH 1"] * 2
        if result.stderr:
            break
    assert result.stderr.count(RAN_ALONE) == 1


@pytest.mark.parametrize(
    ("ranks", "wrapper"),
    [(1, REPLACING), (2, (*REPLACING, "/usr/bin/env", "MPI_INSIDE_RANK=1"))],
    ids=["one", "marked"],
)
def test_program_that_is_meant_to_run_alone_is_not_reported(ranks, wrapper):
    result = mpiexec("-n", ranks, *wrapper, ACTOR, "hello")
    assert sizes(result) == [1] * ranks and result.stderr == ""


def test_program_that_a_rank_starts_without_variables_is_a_job_of_its_own():
    result = mpiexec("-n", 2, sys.executable, "-c", RANK_THAT_STARTS, *REPLACING, ACTOR, "hello")
    assert sizes(result) == [1] * 4 and result.stderr == ""


def test_second_program_beside_the_rank_is_refused():
    result = mpiexec("sh", "-c", '"$0" wait | { read -r line; "$0" hello; kill "${line#pid=}"; }', ACTOR)
    assert "another process is this rank already" in result.stderr and "rank=" not in result.stdout


def test_agent_gives_the_connection_only_to_its_own_user_with_the_key():
    if os.geteuid() != 0:
        pytest.skip("becoming another user needs root")
    # The library and its plugins may lie where only root can read.
    stranger = (needs("setpriv"), "--reuid=65534", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search")
    wrong_key = ("sh", "-c", 'MPI_AGENT_ADDRESS=${MPI_AGENT_ADDRESS%?}0 exec "$@"', "sh")
    for wrapper in (stranger, wrong_key):
        result = mpiexec(*CLOSING, *wrapper, ACTOR, "hello")
        assert result.returncode != 0 and "but that is not open" in result.stderr and result.stdout == ""
