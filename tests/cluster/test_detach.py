"""Detached jobs and their logs, across nodes."""

import os
import re
import signal
import time

from helpers import complaint, lines, needs
from lab import PASSWORDS, PREFIX, SHARED, eventually

HOME = f"{SHARED}/alice"
SSHD = "/usr/sbin/sshd"


def test_detached_job_that_waits_is_known_everywhere_and_its_log_is_private(lab, pair):
    alpha, beta = pair
    busy = alpha.start("mpiexec", "-n", 4, "sh", "-c", "echo up; exec sleep 1000", user="bob")
    busy.read_line()
    result = alpha.run("mpiexec", "-detach", "-wait", "-n", 4, "sh", "-c", "echo ran")
    assert (result.returncode, result.stderr) == (0, "")
    job = result.stdout.strip()
    assert job in beta.run("mpictl", "jobs").stdout
    follower = beta.start("mpictl", "logs", "-f", job)
    assert "wait" in follower.read_line()
    assert "you have no log" in complaint(beta.run("mpictl", "logs", job, user="bob"))
    assert "Permission denied" in complaint(beta.run("mpictl", "logs", job, user="bob", env={"HOME": HOME}))
    assert "was started by alice" in complaint(beta.run("mpictl", "logs", job, user="root"))
    os.kill(busy.pid, signal.SIGTERM)
    followed = follower.finish()
    assert followed.returncode == 0 and followed.stdout.count("ran\n") == 4

    beta.admin("mount", "-t", "tmpfs", "-o", "uid=61001,mode=700", "none", HOME)
    eventually(lambda: "was started on alpha" in complaint(beta.run("mpictl", "logs", job)), "beta knew where to ask")


def test_follower_on_another_node_notices_a_dead_mpiexec(lab, pair):
    alpha, beta = pair
    job = alpha.run("mpiexec", "-detach", "sh", "-c", "echo up; exec sleep 1000").stdout.strip()
    follower = beta.start("mpictl", "logs", "-f", job)
    assert follower.read_line() == "up"
    os.kill(alpha.pid_of("mpiexec"), signal.SIGKILL)
    eventually(lambda: "mpiexec" not in alpha.processes().values(), "mpiexec had gone")
    os.utime(lab.shared / f"alice/.local/state/tessera/jobs/{job}.state", (time.time() - 61,) * 2)
    assert "its mpiexec on alpha was killed" in complaint(follower.finish())


def test_password_is_asked_for_before_the_job_detaches(pair):
    alpha = pair[0]
    session = alpha.start("script", "-qec", "mpiexec -detach -user bob -host beta whoami", "/dev/null")
    seen = b""
    while b"Password for bob: " not in seen:
        more = os.read(session.process.stdout.fileno(), 100)
        assert more, seen
        seen += more
    session.write_line(PASSWORDS["bob"])
    (job,) = re.findall("[0-9a-f]{8}", session.finish().stdout)
    assert lines(alpha.run("mpictl", "logs", "-f", job)) == ["bob"]

    alpha.path(f"{SHARED}/account").write_text("bob\nwrong\n")
    refused = alpha.run("mpiexec", "-detach", "-pwdfile", "account", "-host", "beta", "true")
    assert "rejects the account bob" in complaint(refused) and not refused.stdout


@needs(SSHD)
def test_ssh_returns_while_the_job_goes_on(lab, pair):
    alpha, beta = pair
    keys = 'cd; mkdir .ssh; ssh-keygen -q -t ed25519 -N "" -f .ssh/id_ed25519; cp .ssh/*.pub .ssh/authorized_keys'
    lines(alpha.run("sh", "-ec", keys))
    server = f'ssh-keygen -q -t ed25519 -N "" -f /run/key; mkdir /run/sshd; {SSHD} -f /dev/null -h /run/key'
    beta.admin("sh", "-ec", f"usermod -s /bin/sh alice; {server}")
    eventually(beta.path("/run/sshd.pid").exists, "sshd listened")

    command = f"{PREFIX}/bin/mpiexec -detach sh -c 'until [ -e {SHARED}/gate ]; do sleep 0.05; done; echo done'"
    ssh = ("ssh", "-oStrictHostKeyChecking=no", "-oKexAlgorithms=curve25519-sha256")
    jobs = [lines(alpha.run(*ssh, terminal, "beta", command))[0] for terminal in ("-T", "-tt")]
    (lab.shared / "gate").touch()
    for job in jobs:
        assert lines(alpha.run("mpictl", "logs", "-f", job)) == ["done"]
