"""A program that has asked to hear of errors outlives the processes of other jobs that it is connected to."""

import signal

import pytest
from jobs import MPIEXEC, PREFIX, Running, lines, run

PROGRAM = PREFIX / "tests" / "mpi-survivor"
TWO_GROUPS = PREFIX / "tests" / "mpi-two-groups"


@pytest.fixture(params=["shm", "tcp"])
def env(request):
    return {"TESSERA_TRANSPORT": request.param}


@pytest.mark.parametrize("how", ["send", "receive", "probe", "barrier", "test", "buffered"])
def test_what_waits_for_a_killed_client_fails_and_the_server_goes_on(env, how):
    with Running(MPIEXEC, "-n", 3, PROGRAM, "survive", how, env=env) as server:
        port = server.read_until("\n")
        with Running(PROGRAM, "victim", port, env=env):
            server.read_until("ready\n")
        assert lines(run(PROGRAM, "visitor", port, env=env)) == []
        assert lines(server.finish()) == ["later collective: aborted"] * 3 + ["wait: aborted"] * 3


def test_collective_ends_although_its_root_has_freed_the_communicator(env, tmp_path):
    with Running(MPIEXEC, "-n", 3, PROGRAM, "abandon", tmp_path / "freed", env=env) as server:
        port = server.read_until("\n")
        with Running(PROGRAM, "victim", port, "merge", env=env):
            server.read_until("ready\n")
        assert lines(run(PROGRAM, "visitor", port, env=env)) == []
        assert lines(server.finish()) == ["wait: aborted"]


def two_groups(env, *moment):
    with Running(MPIEXEC, "-n", 4, TWO_GROUPS, "serve", *moment[:1], env=env) as server:
        port = server.read_until("\n")
        assert run(TWO_GROUPS, port, *moment, env=env).returncode == -signal.SIGKILL
        return lines(server.finish())


def test_group_that_has_lost_a_process_fails_the_other_group_too(env):
    assert two_groups(env, "before") == ["done"] * 4


# The victim dies at some step of a loop. Which one varies, and all must be survived.
@pytest.mark.parametrize("how", ["create", "connect"])
def test_nobody_waits_for_ever_if_a_process_dies_while_two_groups_meet(env, how):
    assert two_groups(env, how, 1500) == ["done"] * 4


def test_server_keeps_little_of_a_client_that_has_left(env):
    clients = 120
    with Running(PROGRAM, "outlive", clients, env=env) as server:
        port = server.read_until("\n")
        for _ in range(clients):
            assert lines(run(PROGRAM, "visitor", port, env=env)) == []
        assert int(lines(server.finish())[0]) < 300
