"""Builds the suite's C programs for Microsoft MPI, with MinGW. The suite's own build cannot cross-compile."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_COMPILER = "x86_64-w64-mingw32-gcc-posix"
# What the suite found on Linux and is not so here. Microsoft's header has the 8-byte long double, which MinGW lacks.
_ABSENT = (
    "HAVE_(GETRUSAGE|SYS_RESOURCE_H|DLFCN_H|FORTRAN_BINDING|MPI_INTEGER16|LONG_DOUBLE\\w*)|USE_LONG_DOUBLE_COMPLEX"
)
_CHANGED = {"POINTERINT_t long": "POINTERINT_t long long", "SIZEOF_LONG 8": "SIZEOF_LONG 4"}
_HELPERS = ("util/mtest.c", "util/mtest_common.c", "util/mtestcheck.c", "util/dtypes.c", "dtpools/src/*.c")


class WindowsSuite:
    def __init__(self, root: Path, microsofts: Path) -> None:
        self._root = root
        self._tree = root.with_name("windows")
        self._library = microsofts / "lib/msmpi.lib"
        folders = [
            self._tree,
            microsofts / "include",
            *(root / each for each in ("include", "dtpools", "dtpools/include")),
        ]
        self._compiler = [_COMPILER, "-w", "-DMSMPI_NO_DEPRECATE_20", *(f"-I{each}" for each in folders)]
        self._helpers = self._tree / "helpers.a"
        if not self._helpers.exists():
            self._build_helpers()

    def _build_helpers(self) -> None:
        self._tree.mkdir(exist_ok=True)
        configuration = (self._root / "include/mpitestconf.h").read_text(encoding="utf-8")
        configuration = re.sub(f"#define ({_ABSENT}) .*", "", configuration)
        for old, new in _CHANGED.items():
            configuration = configuration.replace(old, new)
        (self._tree / "mpitestconf.h").write_text(configuration, encoding="utf-8")
        sources = [
            each
            for pattern in (*_HELPERS, "util/mtest_single.c", "util/mtest_thread.c")
            for each in self._root.glob(pattern)
        ]
        subprocess.run([*self._forced_configuration(), "-c", *sources], cwd=self._tree, check=True)
        objects = [f"{each.stem}.o" for each in sources if not each.stem.endswith(("_single", "_thread"))]
        subprocess.run(["llvm-ar", "rcs", self._helpers, *objects], cwd=self._tree, check=True)

    def _forced_configuration(self) -> list[str]:
        """Its guard then keeps out the copy that lies beside the suite's headers."""
        return [*self._compiler, "-include", str(self._tree / "mpitestconf.h")]

    def _build_program(self, folder: Path, name: str) -> None:
        built = self._tree / folder
        if (built / f"{name}.log").exists():
            return
        makefile = (self._root / folder / "Makefile.am").read_text(encoding="utf-8").replace("\\\n", " ")

        def variable(suffix: str) -> list[str]:
            found = re.search(rf"^{re.sub(r'[-.]', '_', name)}_{suffix}\s*=(.*)", makefile, re.MULTILINE)
            return [word for word in found[1].split() if not word.startswith("$")] if found else []

        sources = [self._root / folder / each for each in variable("SOURCES") or [f"{name}.c"] if each.endswith(".c")]
        threading = self._tree / ("mtest_thread.o" if "threads" in folder.parts else "mtest_single.o")
        command: list[str | Path] = [*self._forced_configuration(), *variable("CPPFLAGS"), *sources, threading]
        command += [self._helpers, self._library, "-l:libwinpthread.a", "-o", f"{name}.exe"]
        result = subprocess.run(command, cwd=built, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        (built / f"{name}.log").write_bytes(result.stdout)

    def build(self, folder: Path, programs: Iterable[str]) -> Path:
        """Builds those of a folder's programs that compile, and gives the folder that holds them and their logs."""
        (self._tree / folder).mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda name: self._build_program(folder, name), programs))
        return self._tree / folder
