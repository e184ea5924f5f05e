"""The build under test, and the MPICH installations to compare it with.

BUILD_DIR names the build folder. MPICH_PREFIX may name an MPICH 5 in place of the one from scripts/install-deps.
"""

import os
import subprocess
from pathlib import Path

import pytest

PREFIX = Path(os.environ.get("BUILD_DIR", Path(__file__).parents[3] / "build")).resolve()
PROGRAMS = Path(__file__).parent / "programs"


def run(*words, **options):
    environment = {**os.environ, "TESSERA_SMPD_PORT": "1", **options.pop("env", {})}
    command = [str(word) for word in words]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, **options)


def output(*words, **options):
    result = run(*words, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def ours(path):
    if not (PREFIX / path).exists():
        pytest.skip(f"this build has no {path}")
    return PREFIX / path


def of_mpich_5(path):
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prefix = Path(os.environ.get("MPICH_PREFIX", cache / "tessera/mpich"))
    if not prefix.exists():
        pytest.skip(f"there is no MPICH 5 in {prefix}")
    return prefix / path


def of_debian(pattern):
    found = sorted(Path("/usr").glob(pattern))
    if not found:
        pytest.skip("Debian's libmpich-dev is not installed")
    return found[0]


def build(wrapper, source, folder, *flags):
    program = folder / Path(source).stem
    output(wrapper, *flags, PROGRAMS / source, "-o", program, cwd=folder)
    return program


def job(ranks, *words):
    return [PREFIX / "bin/mpiexec", "-n", ranks, *words]
