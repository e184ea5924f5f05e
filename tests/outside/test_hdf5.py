"""Debian's parallel HDF5, which was built for MPICH. It needs libhdf5-mpich-dev and hdf5-tools, and runs on demand:

BUILD_DIR=build python3 -m pytest tests/outside/test_hdf5.py
"""

import array
import shutil
import subprocess
from pathlib import Path

import pytest
from prebuilt import PREFIX

SIDE = 96

pytestmark = pytest.mark.skipif(
    not shutil.which("h5pcc.mpich") or not shutil.which("h5dump"), reason="needs libhdf5-mpich-dev and hdf5-tools"
)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hdf5")
    source = Path(__file__).with_name("hdf5_grid.c")
    subprocess.run(["h5pcc.mpich", "-shlib", source, "-o", "grid"], cwd=folder, check=True)
    return folder / "grid"


@pytest.mark.parametrize(("transport", "ranks"), [("shm", 1), ("shm", 4), ("tcp", 3)])
def test_serial_h5dump_reads_what_the_ranks_wrote(program, transport, ranks, tmp_path):
    job = [PREFIX / "bin" / "mpiexec", "--mca", "transport", transport, "-n", str(ranks), program, "grid.h5"]
    output = subprocess.check_output(job, cwd=tmp_path, text=True, timeout=120)
    assert "Tessera" in output
    for name in ("collective", "independent", "chunked", "compressed"):
        subprocess.check_output(["h5dump", "-d", name, "-b", "NATIVE", "-o", name, "grid.h5"], cwd=tmp_path)
        assert list(array.array("i", (tmp_path / name).read_bytes())) == list(range(SIDE * SIDE))
