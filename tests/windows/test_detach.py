"""mpiexec -detach, which on Windows starts a second mpiexec, and mpictl logs."""

import os
import re
import signal
import subprocess
from pathlib import Path

from wine_tools import MPIEXEC, PREFIX, PROBE, eventually, processes_with, wine

MPICTL = PREFIX / "bin/mpictl.exe"


def detach(*words, **options):
    # Every process of Wine's keeps the Linux stderr of its parent, whatever handles it is given.
    result = wine(MPIEXEC, "-detach", *words, stderr=subprocess.DEVNULL, **options)
    assert result.returncode == 0 and re.fullmatch("[0-9a-f]{8}\n", result.stdout), result
    return result.stdout.strip()


def test_detached_job_keeps_its_secret_and_is_followed_until_it_is_killed(mark):
    job = detach("-localonly", "-phrase", f"secret-{mark}", PROBE, "sleep", mark)
    eventually(lambda: "ready" in wine(MPICTL, "logs", job).stdout)
    eventually(lambda: not processes_with(f"secret-{mark}"))
    assert wine(MPICTL, "kill", job).returncode == 0
    result = wine(MPICTL, "logs", "-f", job)
    assert result.returncode == 143 and "mpictl kill" in result.stdout, result


def test_detached_job_reads_a_pipe_that_it_was_given():
    result = wine(MPICTL, "logs", "-f", detach("-stdin", 0, PROBE, "echo", text="привет\n"))
    assert (result.returncode, result.stdout) == (0, "привет\n")


def test_missing_program_is_reported_before_detach_returns():
    result = wine(MPIEXEC, "-detach", "no-such-program")
    assert (result.returncode, result.stdout) == (127, "") and "no-such-program" in result.stderr


def test_following_ends_when_the_second_mpiexec_is_killed(mark):
    job = detach(PROBE, "sleep", mark)
    eventually(lambda: "ready" in wine(MPICTL, "logs", job).stdout)
    ours = f"WINEPREFIX={os.environ['WINEPREFIX']}\0".encode()
    seconds = processes_with("--detached-through")
    (second,) = (pid for pid in seconds if ours in Path(f"/proc/{pid}/environ").read_bytes())
    os.kill(second, signal.SIGKILL)
    result = wine(MPICTL, "logs", "-f", job)
    assert result.returncode == 1 and "is not known how" in result.stderr
