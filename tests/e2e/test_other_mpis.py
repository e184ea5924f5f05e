"""Ranks behind wrappers, our ranks under other launchers, and other libraries under our mpiexec."""

import ctypes.util
import shutil
import socket
import sys
from pathlib import Path

import pytest
from jobs import ACTOR, hellos, lines, mpiexec, run

HYDRA = shutil.which("mpiexec.hydra")
needs_hydra = pytest.mark.skipif(not HYDRA, reason="needs MPICH's Hydra")


def built_with(compiler, folder):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    assert run(compiler, Path(__file__).with_name("actor_posix.c"), "-o", folder / "actor").returncode == 0
    return folder / "actor"


def test_rank_may_stand_behind_wrappers():
    assert len(hellos(mpiexec("-n", 2, "env", "A=1", "sh", "-c", f"'{ACTOR}' hello; true"))) == 2


def test_wrapper_may_run_two_programs_in_turn():
    assert len(hellos(mpiexec("-n", 2, "sh", "-c", f"'{ACTOR}' hello && '{ACTOR}' hello"))) == 4


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_rank_runs_under_gdb():
    gdb = ("gdb", "-nx", "-batch", "-readnever", "-ex", "run", "--args")
    assert len(hellos(mpiexec(ACTOR, "hello", ":", *gdb, ACTOR, "hello", env={"ASAN_OPTIONS": "detect_leaks=0"}))) == 2


def test_program_that_loads_mpich_is_served(tmp_path):
    said = hellos(mpiexec("-keep-mpi", "-n", 3, built_with("mpicc.mpich", tmp_path), "hello"))
    assert [rank["sum"] for rank in said] == ["3"] * 3


def test_program_that_loads_open_mpi_is_stopped():
    library = ctypes.util.find_library("mpi")
    if library != "libmpi.so.40":
        pytest.skip("needs Open MPI's library")
    starts = f"import ctypes; ctypes.CDLL({library!r}, ctypes.RTLD_GLOBAL).MPI_Init(None, None); print('alone')"
    result = mpiexec("-keep-mpi", "-n", 2, sys.executable, "-c", starts)
    assert result.returncode != 0 and result.stdout == ""
    assert "The program loads Open MPI's library" in result.stderr


@pytest.mark.parametrize(
    "line", ["'cmd=init pmi_version=2 pmi_subversion=0\\n'", "'\\0\\1 garbage\\n'", "'x' * 100000"]
)
def test_rank_that_speaks_another_protocol_is_stopped(line):
    speaks = f"import os, time; os.write(int(os.environ['PMI_FD']), ({line}).encode()); time.sleep(1000)"
    result = mpiexec(sys.executable, "-c", speaks)
    assert result.returncode == 1 and "another MPI's library" in result.stderr


@needs_hydra
def test_our_ranks_run_under_hydra_and_share_memory():
    said = hellos(run(HYDRA, "-n", 3, ACTOR, "hello", env={"TESSERA_TRANSPORT": "shm"}))
    assert [(rank["sum"], rank["neighbours"]) for rank in said] == [("3", "3")] * 3


@needs_hydra
def test_abort_reaches_hydra():
    assert run(HYDRA, "-n", 2, ACTOR, "abort", 1, 42).returncode == 42


@needs_hydra
def test_spawn_works_under_hydra():
    assert "spawned" in lines(
        run(HYDRA, "-hosts", socket.gethostname(), "-n", 1, ACTOR, "spawn", 2, "", ACTOR, "hello")
    )


@needs_hydra
def test_launcher_that_we_cannot_speak_to_is_named():
    result = run(HYDRA, "-pmi-port", "-n", 2, ACTOR, "hello")
    assert result.returncode != 0 and "rank=" not in result.stdout
    assert "Start it with Tessera's mpiexec" in result.stderr
