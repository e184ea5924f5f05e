"""MPI-IO through FUSE mounts that each cache one folder, and what other file systems pay for that."""

import os
import re
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

BUILD = Path(os.environ["BUILD_DIR"]).resolve()
CLIENT = BUILD / "tests/caching-client"
FUSE = pytest.mark.skipif(
    not CLIENT.exists() or os.geteuid() != 0 or not os.access("/dev/fuse", os.W_OK),
    reason="needs libfuse3-dev, root and /dev/fuse",
)
STRACE = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")


@contextmanager
def mounted(server, mount, traits):
    """Gives the path of the client's log."""
    mount.mkdir()
    log = mount.with_suffix(".log")
    with subprocess.Popen([CLIENT, server, mount, *traits], stdout=subprocess.PIPE, text=True) as client:
        try:
            assert client.stdout.readline() == "mounted\n"
            copier = subprocess.Popen(["dd", f"of={log}", "status=none"], stdin=client.stdout)
            yield log
        finally:
            client.terminate()
    copier.wait()


def disguised(magic, log, *options):
    """A wrapper under which every file system has this type, which is at the start of what fstatfs returns."""
    disguise = f"inject=fstatfs:poke_exit=@arg2={magic.to_bytes(8, 'little').hex()}"
    return ["env", "ASAN_OPTIONS=detect_leaks=0", "strace", "-ff", "-o", log, "-e", disguise, *options]


def run_ranks(server, mounts, tests, *flags, wrapper=()):
    variables = ["-genv", "SERVER_FOLDER", server, "-genv", "CLIENT_MOUNTS", " ".join(map(str, mounts))]
    program = [BUILD / "tests/mpi-file-clients-test", f"--gtest_filter={tests}"]
    job = [BUILD / "bin/mpiexec", *flags, *variables, "-n", "3", *wrapper, *program]
    result = subprocess.run(job, capture_output=True, text=True, timeout=200, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def run_through_clients(folder, traits, tests, *flags, clients=2, wrapper=()):
    """Gives the clients' logs."""
    server = folder / "server"
    server.mkdir()
    mounts = [folder / f"client{number}" for number in range(clients)]
    with ExitStack() as stack:
        logs = [stack.enter_context(mounted(server, mount, traits)) for mount in mounts]
        run_ranks(server, mounts, tests, *flags, wrapper=wrapper)
    return [log.read_text() for log in logs]


@FUSE
@pytest.mark.parametrize("locks", ["shared-locks", "local-locks", "refused-locks"])
@pytest.mark.parametrize("cache", ["write-through", "write-back"])
def test_no_data_is_lost_or_stale(tmp_path, cache, locks):
    run_through_clients(tmp_path, [cache, locks], "*", "--mca", "transport", "tcp")


@FUSE
@STRACE
@pytest.mark.parametrize("locks", ["shared-locks", "local-locks", "refused-locks"])
def test_nor_on_an_unknown_file_system_without_direct_io(tmp_path, locks):
    tests = "*CachedPages*:*OwnWrite*:*Atomic*" + (":*SeparateOpens*" if locks == "shared-locks" else "")
    wrapper = disguised(0x12345678, tmp_path / "calls")
    run_through_clients(tmp_path, ["write-back", "aligned-direct-io", locks], tests, wrapper=wrapper)


@FUSE
def test_a_write_that_cannot_be_made_safe_fails(tmp_path):
    with pytest.raises(AssertionError, match="refuses unaligned direct I/O"):
        run_through_clients(tmp_path, ["write-back", "aligned-direct-io"], "*ToANewFile*")


@FUSE
def test_one_client_needs_no_direct_io(tmp_path):
    run_through_clients(tmp_path, ["write-back", "aligned-direct-io"], "*", clients=1)


@FUSE
def test_closing_stores_the_data(tmp_path):
    [log] = run_through_clients(tmp_path, [], "*.InterleavedWritesToANewFile*", clients=1)
    assert log.count("fsync InterleavedWritesToANewFile") == 3


@STRACE
@pytest.mark.parametrize(("magic", "locks"), [(0xEF53, True), (0x0BD00BD0, False), (0x47504653, False)], ids=hex)
def test_a_disk_lustre_and_gpfs_pay_nothing(tmp_path, magic, locks):
    server = tmp_path / "server"
    server.mkdir()
    wrapper = disguised(magic, tmp_path / "calls", "-P", server / "InterleavedWritesToANewFileAllArrive")
    run_ranks(server, [server], "*ToANewFile*", wrapper=wrapper)
    calls = "".join(path.read_text() for path in tmp_path.glob("calls.*"))
    assert "pwrite64(" in calls
    assert not re.search(r"O_DIRECT|fadvise|FORCE_SYNC", calls)
    assert ("F_OFD_SETLK" in calls) == locks
    assert calls.count("fsync(") == 3


def test_the_shared_pointer_serves_ranks_in_a_container_each(tmp_path):
    container = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if subprocess.run([*container, "true"], check=False).returncode != 0:
        pytest.skip("needs user namespaces")
    run_ranks(tmp_path, [tmp_path], "*SharedPointer*", wrapper=container)
