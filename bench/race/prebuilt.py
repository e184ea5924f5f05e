"""Programs that others built for MPICH's binary interface: how each is given its work, and how its times are read."""

import re
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean

from .groups import KIB, MIB

Launch = Callable[[Path, list[str]], str]  # Runs a program with arguments on two ranks, and gives its output.
Times = dict[str, float]  # Microseconds, by case, of one launch. Launches are short, since the cores move.

SIZES = (8, KIB, 16 * KIB, 256 * KIB, 4 * MIB)
INTEL_CASES = ("PingPong", "Exchange", "Bcast", "Reduce", "Allreduce", "Allgather", "Alltoall", "Barrier")
SCALAPACK_DRIVERS = {"xdlu": "LU.dat", "xdllt": "LLT.dat", "xdqr": "QR.dat"}
# By the words that follow each value in a driver's input. Small blocks, so that messages count for something.
SCALAPACK_PROBLEM = {
    "number of process grids": "2",
    "number of": "1",
    "values of P": "1 2",
    "values of Q": "2 1",
    "values of (MB|NB|NRHS|NBRHS)$": "4",
    "values of (M|N)$": "200",
    "Test Cond": "F",  # The condition estimator reads an unset variable, and may then deadlock.
}


def netpipe(launch: Launch, folder: Path) -> Iterator[Times]:
    for size in SIZES:
        launch(Path("/usr/bin/NPmpich2"), ["-p", "0", "-l", str(size), "-u", str(size), "-o", "netpipe.out"])
        # Its seconds have too few digits. Its megabit has 2^20 bits.
        megabits_per_second = float((folder / "netpipe.out").read_text(encoding="utf-8").split()[1])
        yield {f"latency:{size}": size * 8 / (megabits_per_second * MIB) * 1e6}


def intel_benchmarks(launch: Launch, folder: Path, intel: Path) -> Iterator[Times]:
    # A copy, since the original's RPATH leads to Intel's own library.
    program = Path(shutil.copy(intel / "bin/IMB-MPI1", folder))
    (folder / "lengths").write_text("".join(f"{size}\n" for size in SIZES), encoding="utf-8")
    for case in INTEL_CASES:
        section = launch(program, ["-msglen", "lengths", case]).split("# Benchmarking ")[1]
        lines = [line.split() for line in section.splitlines()]
        columns = next(line for line in lines if "#repetitions" in line)
        times = {}
        for line in lines:
            if line and line[0].isdigit():
                cells = dict(zip(columns, line))
                time = cells.get("t_max[usec]") or cells["t[usec]"]
                times[f"{case.lower()}:{cells.get('#bytes', 0)}"] = float(time)
        yield times


def with_our_problem(line: str) -> str:
    for words, value in SCALAPACK_PROBLEM.items():
        if re.search(words, line.strip(), re.IGNORECASE):
            return value
    return line


def checked_megaflops(driver: str, output: str) -> list[float]:
    """The speed of each problem. A problem that the driver gave up on has no row, and shows only in its summary."""
    megaflops = re.findall(r"^WALL .* (\S+) PASSED", output, re.MULTILINE)
    planned = re.search(r"^Finished +(\d+) tests", output, re.MULTILINE)
    if not planned or not megaflops or len(megaflops) != int(planned[1]) or "FAILED" in output:
        sys.exit(f"bench: {driver} passed {len(megaflops)} of {planned[1] if planned else 'its'} problems:\n{output}")
    return [float(figure) for figure in megaflops]


def scalapack(launch: Launch, folder: Path) -> Iterator[Times]:
    """The time for a million floating-point operations."""
    drivers = next(Path("/usr/lib").glob("*/scalapack/mpich-tests"))
    for driver, data in SCALAPACK_DRIVERS.items():
        lines = (drivers / data).read_text(encoding="utf-8").splitlines()
        (folder / data).write_text("".join(f"{with_our_problem(line)}\n" for line in lines), encoding="utf-8")
        megaflops = checked_megaflops(driver, launch(drivers / driver, []))
        yield {driver: 1e6 / geometric_mean(megaflops)}
