"""Ranks of one node that may not look into each other."""

import shutil

import pytest
from helpers import lines
from lab import LOCAL, PREFIX

SHARER = f"{PREFIX}/tests/e2e-sharer"
SHM_ONLY = ("mpiexec", "--mca", "transport", "shm")
USERS = ("unshare", "--map-root-user")
# Without random addresses, process 1 of each namespace has its buffers where the others have theirs.
PROCESSES = ("unshare", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc", "setarch", "-R")


@pytest.fixture(scope="module")
def host(shared_lab):
    return shared_lab.add_hosts("alpha")[0]


@pytest.fixture
def containers(host):
    if host.run(*PROCESSES, "true").returncode != 0:
        pytest.skip("users may make no namespaces here")


@pytest.mark.parametrize("container", [USERS, PROCESSES, (*PROCESSES[:-2], "--ipc")], ids=["user", "pid", "ipc"])
def test_ranks_in_a_container_each_share_memory(host, containers, container):
    assert lines(host.run(*SHM_ONLY, "-n", 3, *container, SHARER)) == ["3"] * 3


def test_ranks_inside_and_outside_containers_share_memory(host, containers):
    assert (
        lines(host.run(*SHM_ONLY, "-n", 1, SHARER, ":", "-n", 2, *PROCESSES, SHARER, ":", "-n", 1, SHARER)) == ["4"] * 4
    )


def test_ranks_of_a_program_that_cannot_be_read_share_memory(host):
    copy = host.path(f"{LOCAL}/unreadable")
    shutil.copy(host.path(SHARER), copy)
    copy.chmod(0o111)
    assert lines(host.run(*SHM_ONLY, "-n", 3, f"{LOCAL}/unreadable")) == ["3"] * 3


def test_ranks_of_two_users_are_told_that_they_share_no_memory(host):
    as_bob = ("setpriv", "--reuid", "bob", "--regid", "bob", "--clear-groups")
    result = host.run("mpiexec", "-n", 1, SHARER, ":", "-n", 2, *as_bob, SHARER, user="root")
    assert lines(result) == ["1", "2", "2"]


def test_ranks_in_a_container_each_are_profiled(host, containers):
    result = host.run("mpiexec", "-profile", "-n", 2, *PROCESSES, SHARER)
    assert result.returncode == 0 and "MPI_Sendrecv" in result.stderr and "cannot be observed" not in result.stderr
