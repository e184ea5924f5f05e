"""Builds the programs, and runs one group on one contender."""

import subprocess
import sys
import time
from pathlib import Path

from .contenders import OURS, Contender
from .groups import HELLO, Group
from .job import execute
from .samples import Sample

SOURCES = Path(__file__).parent.parent / "programs"
CASE_SOURCES = (
    "cases_main.cpp",
    "collectives.cpp",
    "files.cpp",
    "hand_over_posix.cpp",
    "one_sided.cpp",
    "point_to_point.cpp",
)
# A case takes a fraction of a second, and prints a line.
LONGEST_SILENCE_SECONDS = 5


def samples_in(output: str) -> dict[str, Sample]:
    lines = [line.split() for line in output.splitlines() if line.startswith("time ")]
    return {line[1]: Sample(*map(float, line[2:])) for line in lines}


class Track:
    """All contenders with MPICH's binary interface run the very same programs."""

    def __init__(self, folder: Path, ours: Contender) -> None:
        self.folder = folder
        self.ours = ours

    def program(self, name: str, contender: Contender) -> Path:
        prefix = (self.ours if contender.has_mpich_abi else contender).prefix
        program = self.folder / f"{name}-{'mpich' if contender.has_mpich_abi else 'other'}"
        if not program.exists():
            mpi = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath-link,{prefix}/lib", "-lmpi"]
            compiler, sources, flags = {
                "cases": ("c++", CASE_SOURCES, ["-std=c++20", *mpi]),
                "hello": ("cc", ("hello.c",), mpi),
                "floors": ("c++", ("floors_posix.cpp",), ["-std=c++20", "-pthread"]),
            }[name]
            subprocess.run([compiler, "-O2", "-o", program, *(SOURCES / file for file in sources), *flags], check=True)
        return program

    def hand_over(self) -> float:
        """The microseconds that tell how far apart the cores are just now."""
        return float(subprocess.check_output(self.program("floors", self.ours), text=True))

    def run(self, group: Group, contender: Contender) -> dict[str, Sample]:
        """By case. A peer that fails or falls silent gives the cases that it finished."""
        name = "floors" if group.ranks == 0 else "hello" if HELLO in group.cases else "cases"
        launcher = contender.command(group.transport, group.ranks) if group.ranks else []
        command = [*launcher, str(self.program(name, contender)), *group.cases]
        start = time.perf_counter()
        status, output = execute(command, self.folder, contender.environment(group.transport), LONGEST_SILENCE_SECONDS)
        elapsed = (time.perf_counter() - start) * 1e6

        lines = [line.split() for line in output.splitlines() if line.strip()]
        is_ours = contender.name.startswith(OURS)
        if status != 0:
            print(f"bench: {contender.name} did not finish {group.name} (status {status})", file=sys.stderr)
            if is_ours:
                sys.exit(output)
        if name == "hello":
            greetings = sum(line[0] == "hello" and line[-1] == str(group.ranks) for line in lines)
            return {HELLO: Sample(elapsed)} if status == 0 and greetings == group.ranks else {}
        for line in lines:
            if line[0] == "library" and not " ".join(line[1:]).startswith(OURS if is_ours else contender.name):
                sys.exit(f"bench: {contender.name} was to run, but the program loaded {' '.join(line[1:])}")
        return samples_in(output)
