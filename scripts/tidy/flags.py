"""The compiler flags under which a file is checked."""

import functools
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

Flags = tuple[str, ...]

COMMON = ("-std=c++20", "-Wall", "-Wextra", "-Wno-missing-field-initializers")
MINGW = "x86_64-w64-mingw32"
WINDOWS_DEFINITIONS = ("-D_WIN32_WINNT=0x0A00", "-DWIN32_LEAN_AND_MEAN", "-DNOMINMAX", "-DSODIUM_STATIC")


def _output_of(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout.strip()


@functools.cache
def _windows_flags() -> Flags:
    library = Path(_output_of(f"{MINGW}-g++-posix", "-print-libgcc-file-name")).parent / "include" / "c++"
    folders = (library, library / MINGW, Path(_output_of("scripts/build-windows-deps")) / "include")
    return (f"--target={MINGW}", "-nostdinc++", *WINDOWS_DEFINITIONS, *(f"-isystem{folder}" for folder in folders))


def _preprocessor_flags(command: str) -> Flags:
    """Without those that would only keep two targets' files apart."""
    words = shlex.split(command.replace("-isystem ", "-isystem"))
    kept = (word for word in words if word.startswith(("-I", "-D", "-isystem")))
    return tuple(word for word in kept if not word.endswith("_EXPORTS") and word != "-DNDEBUG")


def _sources_in(compiled: Path) -> list[Path]:
    """CMake's unity files only include the real ones."""
    if compiled.parent.name != "Unity":
        return [compiled]
    return [Path(name) for name in re.findall(r'#include "(.*)"', compiled.read_text())]


class FlagTable:
    """A file that this build does not compile borrows the flags of its nearest neighbour."""

    def __init__(self, build: Path) -> None:
        self._known: dict[Path, Flags] = {}
        for entry in json.loads((build / "compile_commands.json").read_text()):
            for path in _sources_in(Path(entry["file"])):
                if path.suffix == ".cpp" and not path.is_relative_to(build):
                    self._known.setdefault(path, _preprocessor_flags(entry["command"]))
        root = Path.cwd()
        self._msmpi_header = build / "mpi/bindings/msmpi-c"
        self._public = (f"-I{root}", f"-I{root / 'core/include'}", f"-I{build / 'include'}")

    def of(self, path: Path) -> Flags:
        own = self._known[path if path in self._known else self._nearest(path)]
        header = (f"-I{self._msmpi_header}",) * ("msmpi" in path.parts)
        flags = (*COMMON, *header, *(flag for flag in own if flag not in self._public), *self._public)
        is_for_windows = path.stem.endswith("_windows") or "launcher-winsvc" in path.parts
        return flags + _windows_flags() if is_for_windows else flags

    def _nearest(self, path: Path) -> Path:
        return max(self._known, key=lambda known: len(os.path.commonprefix([known, path])))
