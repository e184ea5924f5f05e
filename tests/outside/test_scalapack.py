"""Debian's ScaLAPACK and PBLAS drivers, which check their own results, on one host and across two."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from prebuilt import PREFIX, run_job

sys.path.append(str(Path(__file__).parents[1] / "cluster"))
from lab import Lab, obstacle  # noqa: E402

FOLDER = next(Path("/usr/lib").glob("*/scalapack/mpich-tests"), Path("/nonexistent"))
DRIVERS = [pytest.param(path, id=path.name) for path in sorted([*FOLDER.glob("x[sdcz]*"), *FOLDER.glob("PBLAS/*tst")])]
MENDED = ("-genv", "LD_PRELOAD", "./zero_estimate.so")


def prepare(folder):
    for data in [*FOLDER.glob("*.dat"), *FOLDER.glob("PBLAS/*.dat")]:
        shutil.copy(data, folder)
    source = Path(__file__).with_name("zero_estimate.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", "zero_estimate.so"], cwd=folder, check=True)


def check(said):
    assert re.search(r"PASSED|Passed", said)
    assert not re.search(r"\b[1-9]\d* tests completed and failed|\* FAILED|FAILED *$", said, re.MULTILINE)


@pytest.fixture(scope="module")
def first_of_two_hosts():
    if why := obstacle():
        pytest.skip(why)
    with Lab(PREFIX) as lab:
        prepare(lab.shared)
        yield lab.add_cluster("alpha", "beta", slots=2)[0]


@pytest.mark.parametrize("driver", DRIVERS)
def test_on_one_host(tmp_path, driver):
    prepare(tmp_path)
    check(run_job(tmp_path, 4, *MENDED, driver))


@pytest.mark.parametrize("driver", DRIVERS)
def test_across_two_hosts(first_of_two_hosts, driver):
    result = first_of_two_hosts.run("mpiexec", "-n", 4, *MENDED, driver, timeout=600)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr
    check(result.stdout + result.stderr)
