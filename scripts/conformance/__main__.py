"""Runs MPICH's test suite on an installation. Succeeds if just those entries fail that docs/conformance.md lists."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .abis import ABIS, Abi
from .runner import Runner
from .suite import FORTRAN_FOLDERS, Suite
from .testlists import Entry, read_entries
from .windows import WindowsSuite

_PAGE = Path(__file__).parents[2] / "docs/conformance.md"
_PASSED, _DOCUMENTED, _FAILED, _OUTDATED = "passed", "failed as documented", "failed", "passed but listed as failing"


def _absolute(text: str) -> Path:
    return Path(text).resolve()


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/test-conformance", description=__doc__)
    parser.add_argument("prefix", metavar="PREFIX", type=_absolute, help="the installation")
    parser.add_argument("folders", metavar="FOLDER", nargs="*", help="of the suite, such as coll or f08/rma")
    parser.add_argument("--suite", metavar="DIR", type=_absolute, help="MPICH's test/mpi; by default Debian's")
    parser.add_argument("--abi", choices=ABIS, default="mpich", help="whose headers and libraries to build against")
    parser.add_argument("--transport", metavar="NAME", help="the only transport to use, such as tcp")
    parser.add_argument("--only", metavar="REGEX", default="", help="of the lines of --list")
    parser.add_argument("--jobs", metavar="N", type=int, default=1, help="how many folders run at once")
    parser.add_argument("--list", action="store_true", help="print the entries, and run none")
    parser.add_argument("--build-only", action="store_true", help="build the programs, and run none")
    arguments = parser.parse_intermixed_args()
    mpiexec = f"bin/mpiexec{ABIS[arguments.abi].ending}"
    if not (arguments.prefix / mpiexec).exists():
        parser.error(f"{arguments.prefix} has no {mpiexec}")
    if arguments.suite and not (arguments.suite / "testlist.in").exists():
        parser.error(f"{arguments.suite} is not MPICH's folder test/mpi")
    return arguments


def _documented_failures(abi: Abi) -> set[Path]:
    table = _PAGE.read_text(encoding="utf-8").partition(abi.heading)[2].partition("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\|(.*?)\|", table, re.MULTILINE))
    return {Path(name) for name in re.findall("`(.*?)`", first_cells)}


def _chosen_entries(suite: Suite, arguments: argparse.Namespace) -> list[Entry]:
    areas = arguments.folders or ["."]
    found = [
        (entry, reason)
        for entry, reason in read_entries(suite.root)
        if re.search(arguments.only, str(entry)) and any(map(entry.program.is_relative_to, areas))
    ]
    chosen = [entry for entry, reason in found if not reason]
    for area in areas:
        if not any(entry.program.is_relative_to(area) for entry in chosen):
            sys.exit(f"the suite has no such entry to run in {area}")
    for reason, count in Counter(reason for _, reason in found if reason).items():
        print(f"left out: {count}, each of which {reason}", file=sys.stderr)
    return chosen


def _those_built(folders: dict[Path, list[Entry]], built: dict[Path, Path], ending: str) -> dict[Path, list[Entry]]:
    kept = {
        folder: [entry for entry in entries if (built[folder] / (entry.program.name + ending)).exists()]
        for folder, entries in folders.items()
    }
    count = sum(map(len, folders.values())) - sum(map(len, kept.values()))
    print(f"left out: {count}, each of which does not build against the other MPI", file=sys.stderr)
    return {folder: entries for folder, entries in kept.items() if entries}


def _run_folder(runner: Runner, built: Path, entries: list[Entry], documented: set[Path]) -> Counter[str]:
    tally: Counter[str] = Counter()
    for entry in entries:
        failure = runner.failure_of(entry, built)
        if entry.program in documented:
            verdict = _DOCUMENTED if failure else _OUTDATED
        else:
            verdict = _FAILED if failure else _PASSED
        if verdict in (_FAILED, _OUTDATED):
            print(f"{entry}: {verdict}. {failure}", flush=True)
        tally[verdict] += 1
    print(f"{entries[0].program.parent}: {_summary(tally)}", flush=True)
    return tally


def _summary(tally: Counter[str]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in tally.most_common())


def main() -> int:
    arguments = _parse_arguments()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tessera/mpich-suite"
    abi = ABIS[arguments.abi]
    suite = Suite(cache, arguments.suite, arguments.prefix, abi)
    entries = _chosen_entries(suite, arguments)
    if abi.ending:
        entries = [entry for entry in entries if not FORTRAN_FOLDERS.intersection(entry.program.parts)]
    if arguments.list:
        print(*entries, sep="\n")
        return 0

    folders: dict[Path, list[Entry]] = {}
    for entry in entries:
        folders.setdefault(entry.program.parent, []).append(entry)
    build = WindowsSuite(suite.root, cache.with_name("msmpi") / "Library").build if abi.ending else suite.build
    built = {}
    for folder, inside in folders.items():
        print(f"building {folder}", file=sys.stderr, flush=True)
        built[folder] = build(folder, {entry.program.name for entry in inside})
    if not abi.has_our_headers:
        folders = _those_built(folders, built, abi.ending)
    if arguments.build_only:
        return 0

    options = ["--mca", "transport", arguments.transport] if arguments.transport else []
    runner = Runner(arguments.prefix, arguments.prefix / abi.libraries, options, abi.ending)
    documented = _documented_failures(abi)
    # The entries of one folder use the same names for their files.
    with ThreadPoolExecutor(arguments.jobs) as pool:
        tallies = pool.map(lambda folder: _run_folder(runner, built[folder], folders[folder], documented), folders)
        total = sum(tallies, Counter[str]())
    print(f"Of {total.total()} entries, {_summary(total)}")
    return 1 if total[_FAILED] or total[_OUTDATED] else 0


if __name__ == "__main__":
    sys.exit(main())
