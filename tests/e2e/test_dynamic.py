"""Separately started jobs that meet, and processes that spawn without an mpiexec."""

import socket
import subprocess

import pytest
from jobs import MPIEXEC, PREFIX, Running, await_gone, lines, run

PEER = PREFIX / "tests" / "mpi-dynamic-peer"


@pytest.fixture(params=["shm", "tcp"])
def env(request, tmp_path):
    return {"TESSERA_TRANSPORT": request.param, "TESSERA_NAMES_FOLDER": str(tmp_path / "names")}


def assert_fails(result, *words):
    assert result.returncode != 0 and all(word in result.stderr for word in words), result


def test_jobs_meet_by_port_and_by_name(env):
    with Running(MPIEXEC, "-n", 2, PEER, "serve", 2, env=env) as server:
        port = server.read_until("\n")
        assert lines(run(MPIEXEC, "-n", 3, PEER, "call", f" {port}\n", env=env)) == ["servers 2"]
        assert lines(run(PEER, "call", env=env)) == ["servers 2"]
        assert lines(server.finish()) == ["clients 1", "clients 3"]
    assert_fails(run(PEER, "call", env=env), "MPI_ERR_NAME", '"ocean"')
    assert_fails(run(MPIEXEC, "-n", 2, PEER, "call", port, env=env), "MPI_ERR_PORT", "has ended")


def test_port_of_a_killed_server_is_an_error(env):
    with Running(PEER, "serve", 1, env=env) as server:
        server.read_until("\n")
    assert_fails(run(PEER, "call", env=env), "MPI_ERR_PORT", "has ended")


def test_job_that_waits_for_another_is_not_deadlocked(env):
    with Running(MPIEXEC, "-n", 2, PEER, "serve", 1, env=env) as server:
        port = server.read_until("\n")
        assert lines(run(PEER, "call-and-dawdle", port, env=env)) == ["servers 2"]
        assert lines(server.finish()) == ["clients 1"]


def test_server_that_waits_for_its_first_client_is_not_deadlocked(env):
    with Running(MPIEXEC, "-n", 2, PEER, "serve", 1, env=env) as server:
        port = server.read_until("\n")
        with pytest.raises(subprocess.TimeoutExpired):
            server.process.wait(timeout=4)
        assert lines(run(PEER, "call", port, env=env)) == ["servers 2"]
        assert lines(server.finish()) == ["clients 1"]


def test_job_ends_when_a_connected_one_is_killed(env):
    with Running(MPIEXEC, "-n", 2, PEER, "serve", 1, env=env) as server:
        with Running(PEER, "call-and-wait", server.read_until("\n"), env=env) as client:
            client.read_until("connected")
        assert_fails(server.finish(), "cannot reach rank 0 of another job")


def test_job_that_finalizes_waits_for_a_connected_one_until_that_dies(env):
    with Running(PEER, "serve", 1, env=env) as server:
        with Running(PEER, "call-and-leave", server.read_until("\n"), env=env) as client:
            with pytest.raises(subprocess.TimeoutExpired):
                client.process.wait(timeout=2)
            assert server.process.poll() is None
            server.process.kill()
            assert lines(client.finish()) == []


def test_two_processes_join_over_a_socket(env):
    one, other = socket.socketpair()
    with one, other, Running(PEER, "join", one.fileno(), env=env, pass_fds=[one.fileno()]) as first:
        assert lines(run(PEER, "join", other.fileno(), env=env, pass_fds=[other.fileno()])) == ["joined 1"]
        assert lines(first.finish()) == ["joined 1"]


def test_join_needs_a_socket():
    assert_fails(run(PEER, "join", 0), "MPI_ERR_ARG", "no connected socket")


def test_lone_process_spawns(env):
    assert lines(run(PEER, "spawn", PEER, "talk", env=env)) == ["children 2"]


def test_lone_process_hears_why_its_spawn_failed():
    assert_fails(run(PEER, "spawn", "/no/such", ""), "MPI_ERR_SPAWN", "/no/such", "not found")
    assert_fails(run(PEER, "spawn", PEER, "no-mpi"), "MPI_ERR_SPAWN", "MPI_Init")


def test_lone_process_ends_with_its_failing_children():
    assert run(PEER, "spawn", PEER, "abort").returncode != 0


def test_children_end_with_a_lone_process_that_fails(tmp_path):
    child = tmp_path / "child"
    child.write_text(f"#!/bin/sh\necho pid=$$\nexec '{PEER}' wait\n")
    child.chmod(0o755)
    with Running(PEER, "spawn", child, "") as parent:
        pids = parent.read_pids(2)
    await_gone(pids)
