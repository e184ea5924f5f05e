"""Ranks that are called before they are ready to answer."""

import os
import signal

from helpers import lines
from lab import PREFIX, eventually

PROGRAM = f"{PREFIX}/tests/e2e-lifecycle"


def is_in_fence(host):
    """Whether the host's rank has opened its transports and then gone to sleep."""
    ranks = [pid for pid, name in host.processes().items() if name == "e2e-lifecycle"]
    return any(
        len(os.listdir(f"/proc/{pid}/task")) > 1 and "poll" in open(f"/proc/{pid}/wchan").read() for pid in ranks
    )


def test_a_message_waits_for_a_receiver_that_is_still_starting(lab, pair):
    alpha, beta = pair
    script = f'[ "$PMI_RANK" = 1 ] || read -r _; exec {PROGRAM} send-at-once'
    job = alpha.start("mpiexec", "-hosts", "alpha:1,beta:1", "-n", 2, "sh", "-c", script)
    eventually(lambda: is_in_fence(beta), "rank 1 was in MPI_Init")
    relay = beta.pid_of("smpd")
    os.kill(relay, signal.SIGSTOP)
    job.process.stdin.write(b"\n")
    assert job.read_line() == "sent"
    os.kill(relay, signal.SIGCONT)
    assert lines(job.finish()) == []


def test_a_busy_rank_may_have_more_callers_than_its_queue_holds(lab):
    (host,) = lab.add_hosts("alpha")
    host.admin("sh", "-c", "echo 8 >/proc/sys/net/core/somaxconn")
    flags = ("--mca", "transport", "tcp", "--mca", "tcp.connect_timeout", 5)
    assert lines(host.run("mpiexec", *flags, "-n", 24, PROGRAM, "call-a-busy-rank")) == []
