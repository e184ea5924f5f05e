"""Ranks that a real Slurm starts with PMIx, on the nodes alpha and beta."""

import pytest
from helpers import ACTOR, hosts_by_rank, lines
from jobs import PREFIX as BUILD
from lab import PREFIX, Lab, obstacle
from test_slurm import TWO_EACH, head, pytestmark

__all__ = ["head", "pytestmark"]

SRUN = ("srun", "--mpi=pmix")
LIFECYCLE = ("sh", "-c", 'PMI_RANK=$PMIX_RANK exec "$0" "$1"', f"{PREFIX}/tests/e2e-lifecycle")


@pytest.fixture(scope="module")
def shared_lab():
    if why := obstacle():
        pytest.skip(why)
    if not (BUILD / "lib/tessera/bootstrap-pmix.so").exists():
        pytest.skip("Tessera was built without libpmix")
    with Lab(BUILD) as made:
        yield made


def test_ranks_meet_across_nodes(head):
    result = head.run(*SRUN, *TWO_EACH, ACTOR, "hello")
    assert hosts_by_rank(result) == ["alpha", "alpha", "beta", "beta"]
    assert result.stdout.count("neighbours=2") == 4 and result.stderr == ""


def test_ranks_know_their_neighbours_in_any_order(head):
    result = head.run(*SRUN, *TWO_EACH, "--distribution=cyclic", ACTOR, "hello")
    assert hosts_by_rank(result) == ["alpha", "beta", "alpha", "beta"]
    assert result.stdout.count("neighbours=2") == 4


@pytest.mark.parametrize("role", ["after-finalize", "one-across-finalize"])
def test_sessions_outlast_finalize(head, role):
    assert set(lines(head.run(*SRUN, *TWO_EACH, *LIFECYCLE, role))) == {"counted 4"}


def test_abort_ends_the_step(head):
    # The other rank would wait for ever.
    result = head.run(*SRUN, "-N2", ACTOR, "abort", 1, 7)
    assert result.returncode != 0 and "failed in MPI_Init" not in result.stderr


def test_ranks_spawn_within_the_allocation(head):
    said = lines(head.run(*SRUN, "-N2", ACTOR, "spawn", 2, "alpha,beta", ACTOR, "hello"))
    assert [line.split()[-1] for line in said] == ["host=alpha", "host=beta", "spawned", "spawned"]
