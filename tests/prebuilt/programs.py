"""Programs built with the system's own MPICH and Open MPI."""

import shutil
import sys
from pathlib import Path

import pytest

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("cluster", "e2e")]
import lab  # noqa: E402
from jobs import ACTOR, MPIEXEC, PREFIX, hellos, lines, mpiexec, run  # noqa: E402

__all__ = [
    "ACTOR",
    "MPIEXEC",
    "PREFIX",
    "PROBE",
    "build",
    "hellos",
    "lab",
    "library_of",
    "lines",
    "mpiexec",
    "needs",
    "run",
]

PROBE = Path(__file__).with_name("probe.c")


def needs(program):
    return shutil.which(program) or pytest.skip(f"needs {program}")


def build(compiler, output, *words, source=None):
    """From the files among `words`, or from the C in `source`."""
    given = ("-xc", "-", "-xnone") if source else ()
    result = run(needs(compiler), *given, *words, "-o", output, input=source or "")
    assert result.returncode == 0, result.stderr
    return output


def library_of(name):
    path = Path(run("cc", f"-print-file-name={name}").stdout.strip())
    return path.parent.resolve() / name if path.is_absolute() else pytest.skip(f"needs {name}")
