"""Running mpiexec as a user does. BUILD_DIR names the build folder."""

import os
import select
import subprocess
import time
from pathlib import Path

PREFIX = Path(os.environ.get("BUILD_DIR", Path(__file__).parents[2] / "build")).resolve()
MPIEXEC = PREFIX / "bin" / "mpiexec"
ACTOR = PREFIX / "tests" / "e2e-actor"

# Only what is broken takes this long.
PATIENCE = 60


def environment(more=None):
    """This process's, without what would make mpiexec join a cluster or an allocation."""
    dropped = ("SLURM", "PBS_", "LSB_", "PE_HOSTFILE", "OMP_", "OMPI_MCA_hwloc", "MPIEXEC")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    return {**kept, "TESSERA_SMPD_PORT": "1", **(more or {})}


def run(*words, env=None, text=True, **options):
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    return subprocess.run([str(word) for word in words], env=environment(env), text=text, timeout=PATIENCE, **options)


def mpiexec(*words, **options):
    return run(MPIEXEC, *words, **options)


def lines(result):
    """The sorted output of a job that must have succeeded."""
    assert result.returncode == 0, result.stderr
    return sorted(result.stdout.splitlines())


def hellos(result):
    """What each rank of `actor hello` said, by rank."""
    said = [dict(field.split("=") for field in line.split()) for line in lines(result) if line.startswith("rank=")]
    return sorted(said, key=lambda fields: int(fields["rank"]))


def eventually(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain until {what}"
        time.sleep(0.01)


def state_of(pid):
    """The letter in ps's STAT, or None if the process has ended."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state in "ZX" else state


def await_gone(pids):
    eventually(lambda: not any(state_of(pid) for pid in pids), f"the processes {pids} were gone")


class Running:
    """A command in the background, which is killed on leaving the `with`."""

    def __init__(self, *words, env=None, **options):
        pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
        self.process = subprocess.Popen(
            [str(word) for word in words], env=environment(env), bufsize=0, **{**pipes, **options}
        )
        self.unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.__exit__(None, None, None)

    def read_until(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], f"{text!r} never came"
            more = os.read(self.process.stdout.fileno(), 65536)
            assert more, f"the output ended before {text!r}: {self.unread!r}, {self.finish()}"
            self.unread += more
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def read_pids(self, count):
        """From lines such as pid=123."""
        return [int(self.read_until("\n").rpartition("pid=")[2]) for _ in range(count)]

    def finish(self):
        out, err = self.process.communicate(timeout=PATIENCE)
        return subprocess.CompletedProcess(
            [], self.process.returncode, (self.unread + (out or b"")).decode(), (err or b"").decode()
        )
