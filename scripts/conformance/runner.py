"""Runs one entry, and judges it as the suite's own driver does."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .testlists import Entry

_USUAL_SECONDS = 180
_SUCCESS = re.compile("No [Ee]rrors|Test Passed")
_NOT_STARTED = 127


def complaint_about(entry: Entry, status: int, output: str) -> str:
    """Empty if the entry passed."""
    lines = [line.strip() for line in output.splitlines() if line.strip() and "FORTRAN STOP" not in line]
    if entry.values("resultTest"):
        has_failed = status not in (0, _NOT_STARTED) and "symbol lookup error" not in output
        return "" if has_failed else f"it should fail by itself, but the status is {status}"
    unexpected = [line for line in lines if not _SUCCESS.fullmatch(line)]
    if status == 0 and lines and not unexpected:
        return ""
    return f"status {status}: {unexpected[0][:200] if unexpected else 'no message'}"


@dataclass(frozen=True)
class Runner:
    prefix: Path
    libraries: Path
    mpiexec_options: list[str]
    ending: str

    def _loads_our_library(self, program: Path, environment: dict[str, str]) -> bool:
        listing = subprocess.run(["ldd", program], env=environment, capture_output=True, text=True).stdout
        folders = {Path(each).resolve().parent for each in re.findall(r"libmpi\S* => (\S+)", listing)}
        return folders == {self.libraries.resolve()}

    def failure_of(self, entry: Entry, folder: Path) -> str:
        """What went wrong, with a command that repeats it. Empty if the entry passed."""
        program = folder / (entry.program.name + self.ending)
        if not program.exists():
            return f"it does not build: see {folder / 'build.log'}"
        variables = [f"LD_LIBRARY_PATH={self.libraries}", *entry.values("env")]
        if entry.program == Path("init/timeout"):
            variables.append("MPIEXEC_TIMEOUT=10")  # It runs until it is stopped.
        environment = {**os.environ, **dict(each.partition("=")[::2] for each in variables)}
        # On Windows, mpiexec itself refuses another library.
        if not self.ending and not self._loads_our_library(program, environment):
            return f"{program} does not load the library in {self.prefix}"

        command = ["wine"] * bool(self.ending)
        command += [str(self.prefix / f"bin/mpiexec{self.ending}"), *self.mpiexec_options, *entry.values("mpiexecarg")]
        command += ["-n", entry.ranks, f"./{program.name}", *entry.values("arg")]
        limit = max([_USUAL_SECONDS, *map(int, entry.values("timeLimit"))])
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            try:
                # The ranks end with an mpiexec that is killed.
                status = subprocess.run(
                    command,
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    timeout=limit,
                ).returncode
                output.seek(0)
                complaint = complaint_about(entry, status, output.read())
            except subprocess.TimeoutExpired:
                complaint = f"it did not end within {limit} s"
        return complaint and f"{complaint}\n  cd {shlex.quote(str(folder))} && env {shlex.join(variables + command)}"
