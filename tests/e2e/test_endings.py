import os
import shutil
import signal
import socket
from pathlib import Path

import pytest
from jobs import ACTOR, MPIEXEC, PATIENCE, Running, await_gone, eventually, hellos, lines, mpiexec, run, state_of

HERE = socket.gethostname()
# A rank that will not go when asked, with a child that has left its session.
STUBBORN = ("sh", "-c", "trap '' INT TERM HUP; setsid sleep 1000 & echo pid=$!; echo pid=$$; wait")
NO_GRACE = ("--mca", "mpiexec.grace", "0")


@pytest.mark.parametrize(
    ("role", "code", "status", "cause"),
    [
        ("abort", 42, 42, "called MPI_Abort with code 42."),
        ("abort", 256, 1, "called MPI_Abort with code 256."),
        ("abort", 0, 0, "called MPI_Abort with code 0."),
        ("crash", 6, 134, "was ended by signal 6 (Aborted)."),
        ("exit", 3, 3, "exited with status 3 without calling MPI_Finalize."),
        ("exit", 0, 1, "exited with status 0 without calling MPI_Finalize."),
    ],
)
def test_failing_rank_ends_the_job_and_loses_no_output(role, code, status, cause, tmp_path):
    result = mpiexec("-n", 3, ACTOR, role, 1, code, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (status, "last words")
    assert result.stderr == f"mpiexec: rank 1 on node {HERE} {cause}\n"


@pytest.mark.parametrize("leaver", ["true", "sleep 0.3"])
def test_rank_that_never_calls_init_does_not_hang_the_others(leaver):
    result = mpiexec(ACTOR, "hello", ":", *leaver.split())
    assert (
        result.returncode == 1
        and f"rank 1 on node {HERE} exited with status 0 without calling MPI_Init" in result.stderr
    )


def test_failure_after_finalize_lets_the_others_finish():
    result = mpiexec("-n", 2, ACTOR, "late")
    assert (result.returncode, result.stdout) == (5, "results written\n")


def test_first_failure_is_the_one_reported():
    result = mpiexec("-exitcodes", "sleep", "1000", ":", "sh", "-c", "exit 7")
    assert result.returncode == 7
    assert result.stderr.splitlines()[1:] == [
        f"  rank 0 on node {HERE}: 143",
        f"  rank 1 on node {HERE}: 7",
        f"mpiexec: rank 1 on node {HERE} exited with status 7.",
    ]


def test_missing_program_is_named_once_and_nothing_runs(tmp_path):
    result = mpiexec("touch", tmp_path / "ran", ":", "-n", 4, "/no/such")
    assert (result.returncode, result.stderr) == (127, f'mpiexec: node {HERE}: the program "/no/such" was not found.\n')
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "mode", "status", "cause"),
    [
        ("#!/bin/sh\n", 0o644, 1, "Is it executable?"),
        ("#!/bin/sh\r\n", 0o755, 127, "Windows line endings"),
        ("MZ\0", 0o755, 1, "Exec format error"),
    ],
)
def test_program_that_cannot_run_is_explained_once(content, mode, status, cause, tmp_path):
    (tmp_path / "p").write_bytes(content.encode())
    (tmp_path / "p").chmod(mode)
    result = mpiexec("-n", 3, tmp_path / "p")
    assert (result.returncode, result.stderr.count(cause)) == (status, 1)


def test_missing_folder_is_named():
    result = mpiexec("-n", 2, "-wdir", "/no/such", "true")
    assert (result.returncode, result.stderr.count('"/no/such": No such file')) == (1, 1)


def test_missing_library_is_named_with_its_node(tmp_path):
    (tmp_path / "p").write_bytes(Path(shutil.which("ls")).read_bytes().replace(b"libc.so.6", b"libz.so.0"))
    (tmp_path / "p").chmod(0o755)
    result = mpiexec("-n", 4, tmp_path / "p")
    assert (result.returncode, result.stderr.count("error while loading")) == (127, 1)
    assert f"The library libz.so.0 cannot be loaded on {HERE}." in result.stderr


def test_a_low_limit_on_file_sizes_is_named():
    result = run("prlimit", "--fsize=1000000", MPIEXEC, "-n", 2, ACTOR, "hello")
    assert result.returncode != 0 and "ulimit -f" in result.stderr


def test_too_many_ranks_for_the_limit_on_files():
    result = run("prlimit", "--nofile=100:100", MPIEXEC, "-n", 100, "true")
    assert result.returncode == 1 and "ulimit -n" in result.stderr
    assert len(lines(run("prlimit", "--nofile=50:1000", MPIEXEC, "-n", 40, "echo"))) == 40


def test_timeout_is_status_124():
    assert mpiexec("-timeout", 0.1, "sleep", 1000).returncode == 124
    assert "timed out after 0.1 s" in mpiexec("sleep", 1000, env={"MPIEXEC_TIMEOUT": "0.1"}).stderr


def test_timeout_holds_though_nobody_reads():
    with Running(MPIEXEC, "-timeout", 0.3, *NO_GRACE, "yes") as job:
        assert job.process.wait(PATIENCE) == 124


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_process_outlives_mpiexec(number):
    with Running(MPIEXEC, *NO_GRACE, "-n", 2, *STUBBORN) as job:
        pids = job.read_pids(4)
        job.process.send_signal(number)
        assert job.finish().returncode == (-number if number == signal.SIGKILL else 128 + number)
        await_gone(pids)


def test_second_interrupt_does_not_wait_for_the_grace():
    with Running(
        MPIEXEC, "--mca", "mpiexec.grace", 1000, "sh", "-c", "trap 'echo no' INT; echo up; while :; do sleep 1; done"
    ) as job:
        for heard in ("up", "no"):
            job.read_until(heard)
            job.process.send_signal(signal.SIGINT)
        assert job.finish().returncode == 130


def test_killed_agent_leaves_no_process():
    with Running(MPIEXEC, "sh", "-c", "setsid sleep 1000 & echo pid=$PPID; echo pid=$!; wait") as job:
        pids = job.read_pids(2)
        os.kill(pids[0], signal.SIGKILL)
        result = job.finish()
        assert result.returncode == 1 and f"lost the agent on node {HERE}" in result.stderr
        await_gone(pids)


def test_successful_job_leaves_no_process():
    assert state_of(int(lines(mpiexec("sh", "-c", "setsid sleep 1000 >&- 2>&- & echo $!"))[0])) is None


def test_killed_job_leaves_no_shared_memory():
    with Running(MPIEXEC, "-n", 2, ACTOR, "wait") as job:
        pids = job.read_pids(2)
        assert not any("/dev/shm/" in Path(f"/proc/{pid}/maps").read_text() for pid in pids)
        job.process.kill()
        await_gone(pids)


def test_ranks_can_handle_signals():
    handles = "trap 'echo checkpoint' USR1; trap 'echo saved; exit' TERM; echo up; while :; do sleep 1; done"
    with Running(MPIEXEC, "sh", "-c", handles) as job:
        for heard, number in (("up", signal.SIGUSR1), ("checkpoint", signal.SIGTERM)):
            job.read_until(heard)
            job.process.send_signal(number)
        assert job.finish().stdout.strip() == "saved"


def test_suspending_mpiexec_suspends_the_ranks():
    with Running(MPIEXEC, "-n", 2, ACTOR, "wait") as job:
        pids = [*job.read_pids(2), job.process.pid]
        job.process.send_signal(signal.SIGTSTP)
        eventually(lambda: all(state_of(pid) == "T" for pid in pids), "all were stopped")
        job.process.send_signal(signal.SIGCONT)
        eventually(lambda: all(state_of(pid) in ("R", "S") for pid in pids), "all ran again")


def test_nohup_is_honoured():
    with Running("nohup", MPIEXEC, "sh", "-c", "echo up; read line; echo $line") as job:
        job.read_until("up\n")
        job.process.send_signal(signal.SIGHUP)
        job.process.stdin.write(b"alive\n")
        assert lines(job.finish()) == ["alive"]


def test_ignored_sigchld_does_not_lose_the_status():
    assert (
        mpiexec("sh", "-c", "exit 4", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)).returncode == 4
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to make a PID namespace")
def test_mpiexec_as_process_1():
    container = ("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--net")
    assert len(hellos(run(*container, MPIEXEC, "-n", 3, ACTOR, "hello"))) == 3
    with Running(*container, MPIEXEC, "-n", 2, ACTOR, "wait") as job:
        job.read_pids(2)
        os.kill(int(run("ps", "-o", "pid=", "--ppid", job.process.pid).stdout), signal.SIGTERM)
        assert job.finish().returncode == 143
