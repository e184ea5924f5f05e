import os
import re
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "cluster"))
import lab  # noqa: E402

PREFIX = Path(os.environ.get("BUILD_DIR", Path(__file__).parents[2] / "build")).resolve()


def logging_loads(folder):
    return ["-genv", "LD_DEBUG", "libs", "-genv", "LD_DEBUG_OUTPUT", f"{folder}/loaded"]


def check_loads(folder, ranks, prefix):
    """The loader's own log must show that every rank loaded our library and no other MPI."""
    logs = [log.read_text() for log in folder.glob("loaded.*")]
    loaded = [re.findall(r"calling init: (\S*/libmpi(?:ch|ch?fort|fort|cxx|_\w+)?\.so\S*)", log) for log in logs]
    assert sum(map(bool, loaded)) >= ranks
    assert [path for paths in loaded for path in paths if not path.startswith(f"{prefix}/lib/")] == []


def run_job(folder, ranks, *words, transport="shm"):
    """The output of a job on this machine, with no variable set that would choose a library."""
    command = [PREFIX / "bin/mpiexec", "--mca", "transport", transport, "-n", ranks, *logging_loads(folder), *words]
    plain = {name: value for name, value in os.environ.items() if not name.startswith("LD_")}
    result = subprocess.run(list(map(str, command)), cwd=folder, env=plain, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr
    check_loads(folder, ranks, PREFIX)
    return result.stdout + result.stderr


class OneHost:
    def __init__(self, folder):
        self.folder = folder

    def run(self, ranks, *words):
        return run_job(self.folder, ranks, *words)


class TwoHosts:
    """Half of the ranks run on each. Both see `folder` as their working folder."""

    def __init__(self, hosts, folder):
        self.hosts = hosts
        self.folder = folder

    def run(self, ranks, *words):
        place = ",".join(f"{host.name}:{ranks // 2}" for host in self.hosts)
        command = ("env", "-u", "LD_LIBRARY_PATH", "mpiexec", "-host", place, "-n", ranks, *logging_loads(lab.LOCAL))
        result = self.hosts[0].run(*command, *words, cwd=f"{lab.SHARED}/{self.folder.name}", timeout=600)
        assert result.returncode == 0, result.stdout[-2000:] + result.stderr
        for host in self.hosts:
            check_loads(host.path(lab.LOCAL), ranks // 2, lab.PREFIX)
            for log in host.path(lab.LOCAL).glob("loaded.*"):
                log.unlink()
        return result.stdout + result.stderr
