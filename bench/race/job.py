"""Runs a command that may hang."""

import os
import select
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

SECONDS_TO_END = 5


def execute(command: Sequence[str | Path], folder: Path, variables: dict[str, str], silence: float) -> tuple[int, str]:
    """Its status and output. It is ended, and has failed, once it is silent for so many seconds."""
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        process_group=0,
    ) as job:
        assert job.stdout is not None
        output = b""
        while select.select([job.stdout], [], [], silence)[0]:
            if not (more := os.read(job.stdout.fileno(), 1 << 16)):
                return job.wait(), output.decode(errors="replace")
            output += more
        job.terminate()  # Each launcher then ends its ranks.
        try:
            job.communicate(timeout=SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            os.killpg(job.pid, signal.SIGKILL)
        return job.returncode or 1, output.decode(errors="replace")
