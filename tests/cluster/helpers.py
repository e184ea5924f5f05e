import json
import math
import os
import random
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
from lab import PREFIX, Background, Host

ACTOR = f"{PREFIX}/tests/e2e-actor"
STRANGER = Path(__file__).with_name("stranger.py").read_text()
# Each rank leaves a child that has detached itself, says so and waits.
LINGER = ("sh", "-c", "setsid sleep 1000 & echo up; exec sleep 1000")


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


def lines(result):
    """The sorted output of a command that must have succeeded."""
    assert result.returncode == 0, result.stderr
    return sorted(result.stdout.splitlines())


def complaint(result, status=1):
    assert result.returncode == status, result
    return result.stderr


def hosts_by_rank(result):
    """From `actor hello`, whose ranks must all have talked to each other."""
    said = [dict(field.split("=") for field in line.split()) for line in lines(result)]
    assert {int(fields["sum"]) for fields in said} == {sum(range(len(said)))}
    return [fields["host"] for fields in sorted(said, key=lambda fields: int(fields["rank"]))]


def lingering_job(host, *flags, ranks=4, user="alice"):
    job = host.start("mpiexec", *flags, "-n", ranks, *LINGER, user=user)
    assert [job.read_line() for _ in range(ranks)] == ["up"] * ranks
    return job


def listing(host, command, user="root"):
    """What mpictl's nodes, jobs or history gives."""
    result = host.run("mpictl", command, "--json", user=user)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def resume(job: Background) -> None:
    os.kill(job.pid, signal.SIGCONT)
    job.process.send_signal(signal.SIGCONT)  # nsenter stops along with its child


def reset(host: Host, which: str = "") -> int:
    """Resets the host's TCP connections, or those that a filter of ss chooses, and counts them."""
    words = [*host.enter("--net"), "ss", "-HKtn", "exclude", "time-wait", "exclude", "listening", *which.split()]
    return len(subprocess.run(words, capture_output=True, text=True, check=True).stdout.splitlines())


class Resets:
    """Resets connections, at random moments and ends, for as long as it is entered or until it has hit `most`."""

    def __init__(self, hosts: list[Host], which: str = "", most: float = math.inf) -> None:
        self.count = 0
        self._hosts, self._which, self._most = hosts, which, most
        self._over = Event()
        self._thread = ThreadPoolExecutor(1)

    def __enter__(self) -> "Resets":
        self._outcome = self._thread.submit(self._run)
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.shutdown()
        self._outcome.result()

    def _run(self) -> None:
        while self.count < self._most and not self._over.wait(random.choice((0, 0.002, 0.03))):
            self.count += reset(random.choice(self._hosts), self._which)


def stranger(host, *words, user="alice"):
    return host.start("python3", "-c", STRANGER, *words, user=user)


def kibibytes(pid, field):
    if "libasan" in Path(f"/proc/{pid}/maps").read_text():
        pytest.skip("AddressSanitizer's own memory hides the product's")
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
