"""Debian's ScaLAPACK and PBLAS drivers for MPICH and for Open MPI, which check their own results."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

DRIVERS = [
    pytest.param(folder, driver, id=f"{folder.name.removesuffix('-tests')}-{driver.name}")
    for folder in sorted(Path("/usr/lib").glob("*/scalapack/*-tests"))
    for driver in sorted([*folder.glob("x[sdcz]*"), *folder.glob("PBLAS/*tst")])
]


@pytest.mark.parametrize(("folder", "driver"), DRIVERS)
def test_driver_passes_its_own_checks(site, folder, driver):
    for data in [*folder.glob("*.dat"), *folder.glob("PBLAS/*.dat")]:
        shutil.copy(data, site.folder)
    source = Path(__file__).with_name("zero_estimate.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", "zero_estimate.so"], cwd=site.folder, check=True)
    said = site.run(4, "-genv", "LD_PRELOAD", "./zero_estimate.so", driver)
    assert re.search(r"PASSED|Passed", said)
    assert not re.search(r"\b[1-9]\d* tests completed and failed|\* FAILED|FAILED *$", said, re.MULTILINE)
