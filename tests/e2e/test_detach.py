"""mpiexec -detach and mpictl logs, on one machine."""

import json
import os
import pty
import re
import shutil
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest
from jobs import MPIEXEC, PREFIX, Running, await_gone, environment, eventually, run, state_of

MPICTL = PREFIX / "bin" / "mpictl"
DAY = 86400


class Home:
    """A user's home folder, and commands that run with it."""

    def __init__(self, folder):
        self.folder = folder
        self.logs = folder / ".local/state/tessera/jobs"
        self.env = {"HOME": str(folder)}
        self.gate = folder / "gate"
        # It says its mpiexec's number, and goes on when the gate is open.
        wait = f"until [ -e {self.gate} ]; do sleep 0.02; done"
        self.gated = ["sh", "-c", f"echo pid=$(ps -o ppid= -p $PPID); {wait}; echo done; exit 7"]

    def run(self, *words, **options):
        return run(*words, env=self.env, **options)

    def detach(self, *words, **options):
        result = self.run(MPIEXEC, "-detach", *words, **options)
        assert result.returncode == 0 and re.fullmatch("[0-9a-f]{8}\n", result.stdout), result
        return result.stdout.strip()

    def follow(self, job):
        return self.run(MPICTL, "logs", "-f", job)

    def mpiexec_of(self, job):
        eventually(lambda: self.run(MPICTL, "logs", job).stdout.endswith("\n"), "the job had printed")
        return int(self.run(MPICTL, "logs", job).stdout.removeprefix("pid="))

    def age(self, job, days):
        for file in self.logs.glob(f"{job}.*"):
            os.utime(file, (time.time() - days * DAY,) * 2)

    def kept(self):
        return {file.stem for file in self.logs.iterdir()}


@pytest.fixture
def home(tmp_path):
    made = Home(tmp_path)
    yield made
    made.gate.touch()


def test_job_is_known_at_once_and_followed_to_its_status(home):
    job = home.detach(*home.gated)
    assert job in [listed["id"] for listed in json.loads(home.run(MPICTL, "jobs", "--json").stdout)]
    assert home.run(MPICTL, "logs", job).returncode == 0
    with Running(MPICTL, "logs", "-f", job, env=home.env) as follower:
        follower.read_until("\n")
        home.gate.touch()
        result = follower.finish()
    assert result.returncode == 7 and result.stdout.startswith("done\nmpiexec: "), result
    assert home.run(MPICTL, "logs", job).returncode == 0


def test_log_has_every_byte_of_both_streams_and_is_private(home):
    job = home.detach("sh", "-c", "seq 300000; exec 1>&2; sleep 0.1; echo last", umask=0)
    result = home.follow(job)
    assert result.returncode == 0
    assert result.stdout.replace("last\n", "", 1) == "".join(f"{n}\n" for n in range(1, 300001))
    assert "last\n" in result.stdout
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home.logs, *home.logs.iterdir())] == [0o700, 0o600, 0o600]


def test_kill_ends_it(home):
    job = home.detach(*home.gated)
    assert home.run(MPICTL, "kill", job).returncode == 0
    result = home.follow(job)
    assert result.returncode == 143 and "mpictl kill" in result.stdout


def test_job_outlives_its_terminal_and_holds_no_descriptor_of_its_caller(home):
    master, terminal = pty.openpty()
    reader, writer = os.pipe()
    script = f'"$@" >&{writer}; exec sleep 1000 {writer}>&-'
    words = ["setsid", "--ctty", "bash", "-c", script, "shell", MPIEXEC, "-detach", *home.gated]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(words, env=environment(home.env), pass_fds=[writer], **streams) as shell:
        os.close(writer)
        os.close(terminal)
        job = home.run("cat", stdin=reader).stdout.strip()
        os.close(reader)
        os.killpg(shell.pid, signal.SIGHUP)
        os.close(master)
    home.gate.touch()
    assert home.follow(job).returncode == 7


@pytest.mark.parametrize(
    "words, status, reason",
    [
        (["-n", "many", "true"], 2, "many"),
        (["--mca", "tcp.prots", "1", "true"], 2, "tcp.ports"),
        (["-stdin", "3", "true"], 2, "the last rank is 0"),
        (["-user", "ada", "true"], 2, "no terminal"),
        (["./no-such-program"], 127, "no-such-program"),
        (["-wdir", "/no/such/folder", "true"], 1, "/no/such/folder"),
    ],
)
def test_what_keeps_a_job_from_starting_is_said_before_it_returns(home, words, status, reason):
    result = home.run(MPIEXEC, "-detach", *words, start_new_session=True)
    assert (result.returncode, result.stdout) == (status, "") and reason in result.stderr, result
    assert not list(home.logs.glob("*"))


def test_following_ends_when_mpiexec_is_killed(home):
    job = home.detach(*home.gated)
    pid = home.mpiexec_of(job)
    with Running(MPICTL, "logs", "-f", job, env=home.env) as follower:
        follower.read_until("\n")
        os.kill(pid, signal.SIGKILL)
        result = follower.finish()
    assert result.returncode == 1 and "is not known how" in result.stderr


def test_phrase_does_not_stay_in_the_process_list(home):
    job = home.detach("-localonly", "-phrase", "open sesame", "--phrase=open barley", *home.gated)
    shown = Path(f"/proc/{home.mpiexec_of(job)}/cmdline").read_text()
    assert "-detach" in shown and "open" not in shown.replace(str(home.folder), "")


def test_input_is_a_file_or_a_pipe_that_was_asked_for(home):
    (home.folder / "input").write_text("one\ntwo\n")
    with (home.folder / "input").open("rb", buffering=0) as file:
        file.read(4)
        assert home.follow(home.detach("cat", stdin=file)).stdout == "two\n"
        assert file.read() == b"two\n"
    assert home.follow(home.detach("-stdin", "0", "cat", input="piped\n")).stdout == "piped\n"

    reader, writer = os.pipe()
    os.write(writer, b"for the loop\n")
    result = home.run(MPIEXEC, "-detach", "cat", stdin=reader)
    assert "-stdin 0" in result.stderr and home.follow(result.stdout.strip()).stdout == ""
    assert os.read(reader, 99) == b"for the loop\n"
    os.close(reader)
    os.close(writer)


def test_old_logs_go_but_never_a_running_jobs(home):
    running = home.detach(*home.gated)
    pid = home.mpiexec_of(running)
    old, large, recent, large_and_new = jobs = [home.detach("true") for _ in range(4)]
    for job in jobs:
        assert home.follow(job).returncode == 0
    os.kill(pid, signal.SIGSTOP)
    try:
        eventually(lambda: state_of(pid) == "T", "mpiexec had stopped")
        for job in (large, large_and_new):
            os.truncate(home.logs / f"{job}.log", 600 << 20)
        for job, days in ((running, 40), (old, 31), (large, 2), (recent, 29), (large_and_new, 0.5)):
            home.age(job, days)
        eventually(lambda: home.follow(home.detach("true")) and not {old, large} & home.kept(), "the old logs had gone")
        assert {running, recent, large_and_new} <= home.kept()
    finally:
        os.kill(pid, signal.SIGCONT)
    home.gate.touch()
    await_gone([pid])


def test_only_the_newest_thousand_logs_outlast_a_day(home):
    home.logs.mkdir(parents=True)
    for number in range(1003):
        (home.logs / f"{number:08x}.log").touch()
        os.utime(home.logs / f"{number:08x}.log", (time.time() - 2 * DAY - number,) * 2)
    (home.logs / "notes.log").touch()
    os.utime(home.logs / "notes.log", (0, 0))
    job = home.detach("true")
    assert home.kept() == {job, "notes", *(f"{number:08x}" for number in range(1000))}


def test_full_disk_is_reported(home):
    if not shutil.which("unshare") or run("unshare", "--mount", "true").returncode != 0:
        pytest.skip("mounting a small disk needs root")
    script = """mount -t tmpfs -o size=256k none "$HOME" && job=$("$0" -detach yes) || exit
        "$1" logs -f "$job" >/dev/null; echo "followed $?"; "$1" logs "$job" >/dev/null; echo "shown $?"
        "$0" -detach true; echo "started $?" """
    result = home.run("unshare", "--mount", "sh", "-c", script, MPIEXEC, MPICTL)
    assert result.stdout == "followed 1\nshown 1\nstarted 1\n"
    assert result.stderr.count("is missing, since") == 2 and result.stderr.count("No space left on device") == 3


@pytest.mark.parametrize("job", ["00000000", "../../../../secret", ""])
def test_unknown_job_has_no_log(home, job):
    home.logs.mkdir(parents=True)
    (home.folder / "secret.log").write_text("secret")
    result = home.run(MPICTL, "logs", job)
    assert (result.returncode, result.stdout) == (1, "") and "-detach" in result.stderr
