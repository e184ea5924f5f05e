"""Programs that others built against MPICH, run unchanged. They take minutes, so ctest leaves them out.

docs/mpi.md has the command, and says where each program comes from.
"""

import os
import shutil
from pathlib import Path

import pytest
from prebuilt import run_job

HERE = Path(__file__).parent

each_transport = pytest.mark.parametrize("transport", ["shm", "tcp"])


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def named_by(variable):
    return Path(os.environ.get(variable) or pytest.skip(f"{variable} is not set")).absolute()


@each_transport
@pytest.mark.parametrize("mode", [[], ["-a"], ["-S"]], ids=["plain", "preposted", "synchronous"])
def test_netpipe_checks_every_byte(tmp_path, transport, mode):
    said = run_job(tmp_path, 2, installed("NPmpich2"), "-i", "-n", 5, "-u", 4 << 20, *mode, transport=transport)
    assert said.count("Integrity check passed") >= 40
    assert "failed" not in said


@each_transport
@pytest.mark.parametrize("ranks", [2, 3, 8])
@pytest.mark.parametrize("name", ["IMB-MPI1", "IMB-NBC", "IMB-RMA"])
def test_intels_benchmarks_finish(tmp_path, name, ranks, transport):
    program = named_by("IMPI_PREFIX") / "bin" / name
    (tmp_path / "lengths").write_text("0\n8\n1024\n65536\n1048576\n")
    said = run_job(tmp_path, ranks, program, "-npmin", ranks, "-iter", 5, "-msglen", "lengths", transport=transport)
    assert said.count("# Benchmarking") >= 10
    assert "All processes entering MPI_Finalize" in said


@each_transport
def test_mpi4py(tmp_path, transport):
    said = run_job(tmp_path, 3, named_by("MPI4PY_PYTHON"), "-m", "mpi4py", HERE / "with_mpi4py.py", transport=transport)
    assert said == "Tessera: 3 ranks agree\n"


@pytest.mark.parametrize(("ranks", "module"), [(1, []), (3, ["-m", "mpi4py.futures"])], ids=["spawned", "started"])
def test_mpi4py_futures(tmp_path, ranks, module):
    said = run_job(tmp_path, ranks, named_by("MPI4PY_PYTHON"), *module, HERE / "with_futures.py")
    assert said == f"{sum(n * n for n in range(100))}\n"
