"""Reads the suite's testlist files. A line is a folder, or `PROGRAM RANKS KEY=VALUE...`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_MOST_GIGABYTES = 12
_OF_MPICH_ITSELF = re.compile("^impls/|qmpi|connect_timeout")
_EXTENSION = re.compile(b"MPIX_|MPI_Delete_error")
_BROKEN_SOURCES = {"f08/io/c2f2ciof90"}


@dataclass(frozen=True)
class Entry:
    program: Path  # from the suite's root
    ranks: str
    options: tuple[tuple[str, str], ...]
    testlist: str

    def values(self, key: str) -> list[str]:
        return [value for name, value in self.options if name == key]

    def __str__(self) -> str:
        return " ".join([str(self.program), self.ranks, *self.values("arg")])


def _entries_under(root: Path, folder: Path) -> Iterator[Entry]:
    for name in ("testlist", "testlist.dtp", "testlist.cvar", "testlist.gpu"):
        testlist = root / folder / name
        lines = testlist.read_text(encoding="utf-8").splitlines() if testlist.exists() else []
        for first, *rest in filter(None, (line.split("#")[0].split() for line in lines)):
            if (root / folder / first).is_dir():
                yield from _entries_under(root, folder / first)
            else:
                options = tuple(word.partition("=")[::2] for word in rest[1:])
                yield Entry(folder / first, rest[0] if rest else "2", options, name)


def _reason_to_leave_out(root: Path, entry: Entry, is_repeat: bool) -> str:
    source = root / f"{entry.program}.c"
    if entry.testlist == "testlist.gpu":
        return "needs a GPU"
    if any("MPIR_CVAR" in value for _, value in entry.options) and (is_repeat or entry.testlist == "testlist.cvar"):
        return "repeats another entry with MPICH's own settings"
    if _OF_MPICH_ITSELF.search(str(entry)) or (source.exists() and _EXTENSION.search(source.read_bytes())):
        return "needs MPICH's internals or extensions"
    if entry.values("xfail") or str(entry.program) in _BROKEN_SOURCES:
        return "fails on MPICH too"
    if any(float(gigabytes) > _MOST_GIGABYTES for gigabytes in entry.values("mem")):
        return f"needs more than {_MOST_GIGABYTES} GB"
    return ""


def read_entries(root: Path) -> Iterator[tuple[Entry, str]]:
    """Each entry, with the reason why it is not run, if there is one."""
    seen: set[str] = set()
    for entry in _entries_under(root, Path()):
        yield entry, _reason_to_leave_out(root, entry, str(entry) in seen)
        seen.add(str(entry))
