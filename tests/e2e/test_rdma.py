"""What a user of the transport ofi is told. scripts/test-systems has the faults that take a card."""

import os
import signal
from pathlib import Path

import pytest
from jobs import ACTOR, MPIEXEC, PREFIX, Running, hellos, lines, mpiexec, run

pytestmark = pytest.mark.skipif(
    not (PREFIX / "lib/tessera/transport-ofi.so").exists(), reason="libfabric's headers were not found"
)
without_card = pytest.mark.skipif(any(Path("/sys/class/infiniband").glob("*")), reason="this machine has an RDMA card")
SURVIVOR = PREFIX / "tests" / "mpi-survivor"
OVER_SOCKETS = {"TESSERA_TRANSPORT": "ofi", "TESSERA_OFI_PROVIDER": "tcp"}


def complaint(**settings: str) -> str:
    env = {**OVER_SOCKETS, **{f"TESSERA_OFI_{name.upper()}": value for name, value in settings.items()}}
    result = mpiexec("-n", 2, PREFIX / "tests" / "mpi-rdma-test", "--gtest_filter=*ALargeMessage*", env=env)
    assert result.returncode != 0
    return str(result.stderr)


@without_card
def test_no_card_is_named_with_the_remedy() -> None:
    said = complaint(provider="auto")
    assert "this node has no RDMA card" in said
    assert "set ofi.provider to tcp" in said


@without_card
def test_a_job_on_one_node_goes_without_the_card_and_says_so_once() -> None:
    result = mpiexec("--mca", "transport", "shm,ofi,tcp", "-n", 3, ACTOR, "hello")
    assert len(hellos(result)) == 3
    assert result.stderr.count("this node has no RDMA card") == 1


def test_an_unknown_provider_gets_the_list() -> None:
    assert 'ofi.provider is "pigeon", which libfabric does not offer here. It offers: ' in complaint(provider="pigeon")


def test_an_unknown_card_gets_the_list() -> None:
    assert 'ofi.domain is "mlx9_9", which this node lacks. It has: ' in complaint(domain="mlx9_9")


def test_a_node_can_forbid_it() -> None:
    assert "this node's settings forbid it" in complaint(forbidden="yes")


def test_a_missing_libfabric_is_named_with_its_package(tmp_path: Path) -> None:
    assert "libfabric1" in complaint(library=str(tmp_path / "libfabric.so.1"))


@pytest.mark.parametrize("choice", [[], ["--mca", "transport", "^shm"]])
def test_it_is_off_unless_it_is_named(choice: list[str], tmp_path: Path) -> None:
    result = mpiexec(*choice, "--mca", "ofi.library", tmp_path / "missing.so", "-n", 2, ACTOR, "hello")
    assert len(hellos(result)) == 2
    assert result.stderr == ""


def test_a_server_outlives_a_client_that_has_fallen_silent() -> None:
    env = {**OVER_SOCKETS, "TESSERA_OFI_LINK_TIMEOUT": "4"}
    with Running(MPIEXEC, "-n", 1, SURVIVOR, "survive", "send", env=env) as server:
        port = server.read_until("\n")
        with Running(SURVIVOR, "victim", port, env=env) as victim:
            server.read_until("ready\n")
            victim.process.send_signal(signal.SIGSTOP)
            server.read_until("wait: aborted\n")
        assert lines(run(SURVIVOR, "visitor", port, env=env)) == []
        assert lines(server.finish()) == ["later collective: aborted"]


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to pretend that there is a card")
@pytest.mark.parametrize(("transports", "is_noted"), [("shm,tcp", True), ("shm,ofi,tcp", False)])
def test_mpictl_check_points_out_a_card_that_stands_unused(transports: str, is_noted: bool) -> None:
    pretend = 'mount -t tmpfs none /sys/class && mkdir -p /sys/class/infiniband/mlx5_0 && exec "$@"'
    check = [PREFIX / "bin/mpictl", "check", "--mca", "transport", transports]
    said = run("unshare", "--mount", "sh", "-c", pretend, "sh", *check).stdout
    assert "the settings, and the plugins that they name" in said
    assert ("an RDMA card (mlx5_0), which stands unused" in said) == is_noted
    assert ("transport: [shm, ofi, tcp]" in said) == is_noted
