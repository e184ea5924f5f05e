"""Gets the suite and builds its programs, outside the project."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from .abis import Abi

_WRAPPERS = {"MPICC": "mpicc", "MPICXX": "mpicxx", "MPIF77": "mpifort", "MPIFC": "mpifort"}
FORTRAN_FOLDERS = {"f77", "f90", "f08"}
_CONFIGURATION = [
    "MPIEXEC=false",
    *("FFLAGS=-O0", "FCFLAGS=-O0", "--enable-threads=multiple", "--enable-large-tests", "--disable-cxx"),
    *("--disable-shared", "--disable-maintainer-mode", "--disable-dependency-tracking"),
]


def _quietly(command: list[str | Path], folder: Path) -> None:
    result = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    if result.returncode != 0:
        raise SystemExit(f"{result.stdout}\n{command[0]} failed")


def _downloaded(folder: Path) -> Path:
    _quietly([Path(__file__).parents[1] / "download-sources", "mpich"], folder)
    _quietly(["dpkg-source", "-x", next(folder.glob("mpich_*.dsc")), "mpich"], folder)
    return folder / "mpich/test/mpi"


class Suite:
    """C is built once, against Debian's MPI. With our headers, Fortran is built again whenever those differ."""

    def __init__(self, cache: Path, sources: Path | None, prefix: Path, abi: Abi) -> None:
        self._cache = cache / abi.name / (hashlib.sha256(bytes(sources)).hexdigest()[:12] if sources else "debian")
        self._prefix = prefix
        self._abi = abi
        self.root = self._cache / "configured"
        if not self.root.exists():
            self._configure(sources)

    def _configure(self, sources: Path | None) -> None:
        self._cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._cache) as name:
            scratch = Path(name)
            copy = shutil.copytree(sources or _downloaded(scratch), scratch / "suite")
            # The suite has its mpi_f08 tests only when it is configured as part of MPICH.
            script = copy / "configure"
            script.write_bytes(script.read_bytes().replace(b'\nf08dir="#"', b"\nf08dir=f08"))
            wrappers = [f"{variable}={name}.{self._abi.name}" for variable, name in _WRAPPERS.items()]
            _quietly(["./configure", *wrappers, *_CONFIGURATION, *self._abi.configuration], copy)
            copy.rename(self.root)

    def _fortran_tree_name(self) -> str:
        include = self._prefix / "include"
        interfaces = [include / "mpif.h", *sorted(include.glob("*.mod"))]
        return "fortran-" + hashlib.sha256(b"".join(each.read_bytes() for each in interfaces)).hexdigest()[:12]

    def build(self, folder: Path, programs: Iterable[str]) -> Path:
        """Builds those of a folder's programs that compile, and gives the folder that holds them and build.log."""
        forms = sorted(FORTRAN_FOLDERS.intersection(folder.parts))
        has_our_fortran = bool(forms) and self._abi.has_our_headers
        tree = self._cache / (self._fortran_tree_name() if has_our_fortran else "c")
        if not tree.exists():
            shutil.copytree(self.root, tree.with_suffix(".partial"), symlinks=True, dirs_exist_ok=True)
            tree.with_suffix(".partial").rename(tree)
        mpifort = self._prefix / "bin/mpifort"
        make = ["make", "--keep-going", f"--jobs={os.cpu_count()}"]
        make += [f"F77={mpifort}", f"FC={mpifort}"] * has_our_fortran
        libraries = ["libdtypes.la", *(f"libmtest_{each}.la" for each in ("single", "thread", *forms))]
        with (tree / folder / "build.log").open("w") as log:
            subprocess.run(make, cwd=tree / "dtpools", stdout=log, stderr=log)
            subprocess.run([*make, *libraries], cwd=tree / "util", stdout=log, stderr=log)
            # Some of the programs take minutes to optimise.
            subprocess.run([*make, "CFLAGS=-O0", *sorted(programs)], cwd=tree / folder, stdout=log, stderr=log)
        return tree / folder
