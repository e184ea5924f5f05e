"""Debian's programs for Open MPI, unchanged. docs/prebuilt-programs.md has the command and the packages."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

# Its velocities depend on where an atom is, and so not on the number of ranks.
MELT = """
units lj
lattice fcc 0.8442
region cube block 0 8 0 8 0 8
create_box 1 cube
create_atoms 1 box
mass 1 1.0
velocity all create 2.0 2718 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
neigh_modify delay 0 every 1 check yes
fix move all nve
run 100
print "result $(count(all)) $(pe) $(ke) $(press)"
"""


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def test_mpi4py(site):
    if not Path("/usr/lib/python3/dist-packages/mpi4py").exists():
        pytest.skip("python3-mpi4py is not installed")
    shutil.copy(Path(__file__).with_name("with_mpi4py.py"), site.folder)
    assert site.run(4, "/usr/bin/python3", "-m", "mpi4py", "with_mpi4py.py") == "Tessera: 4 ranks agree\n"


@pytest.mark.parametrize("mode", [[], ["-a"], ["-S"]], ids=["plain", "preposted", "synchronous"])
def test_netpipe_checks_every_byte(site, mode):
    said = site.run(2, installed("NPopenmpi"), "-i", "-n", 5, "-u", 1 << 20, *mode)
    assert said.count("Integrity check passed") >= 35
    assert "failed" not in said


def test_lammps_agrees_with_a_serial_run_on_open_mpi(site):
    def result(said):
        return [float(word) for word in re.search(r"^result (\d.*)", said, re.MULTILINE)[1].split()]

    (site.folder / "in.melt").write_text(MELT)
    melt = (installed("lmp"), "-log", "none", "-in", "in.melt")
    said = site.run(4, *melt)
    assert "on 4 procs for 100 steps with 2048 atoms" in said
    assert result(said) == pytest.approx(result(subprocess.check_output(melt, cwd=site.folder, text=True)), rel=1e-9)
