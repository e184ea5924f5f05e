"""Nodes that cannot be used, and parts that go away."""

import os
import shutil
import signal
import time

import pytest
from helpers import ACTOR, complaint, hosts_by_rank, lines, lingering_job, needs, resume, stranger
from lab import LOCAL, PHRASE, PREFIX, eventually

QUICK = {"smpd__connect_timeout": 3, "smpd__skip_timeout": 1, "smpd__link_timeout": 2}
# With the default deadlines, the promised times are checked too.
DEADLINES = pytest.mark.parametrize(
    "settings", [QUICK, pytest.param({}, marks=pytest.mark.long)], ids=["quick", "default"]
)

CAUSES = {
    "nowhere": "is unknown",
    "stopped": "refused the connection",
    "off": "Is it switched on",
    "walled": "firewall let port 8676 in",
    "other": "has another password",
    "old": "another version of Tessera: 0.0.7",
    "ssh": "makes no sense",
    "mute": "during the handshake",
}


def paragraphs(text):
    return text.replace("\n  ", " ").splitlines()


@pytest.fixture
def bad_lab(lab, settings):
    good = lab.add_cluster("alpha", "beta", **settings)
    _, off, walled, other, *impostors = lab.add_hosts(*list(CAUSES)[1:])
    off.cut()
    walled.install_smpd()
    walled.firewall("tcp dport 8676 drop")
    other.install_smpd("another password")
    for host, act in zip(impostors, ("old_manager", "ssh_server", "mute_manager")):
        stranger(host, act).read_line()
    return good


@needs("nft")
@DEADLINES
def test_all_bad_nodes_are_reported_together_each_with_its_cause(lab, bad_lab, settings):
    alpha, beta = bad_lab
    shutil.copy("/usr/bin/touch", alpha.path(LOCAL))
    hosts = ",".join(["alpha", "beta", *CAUSES])
    started = time.monotonic()
    job = alpha.start("mpiexec", "-hosts", hosts, "-n", 10, f"{LOCAL}/touch", "ran")
    asked = {host: alpha.start("smpd", "-status", host) for host in CAUSES}
    result = job.finish()
    assert settings or time.monotonic() - started < 15
    assert result.returncode != 0
    for host, cause in {**CAUSES, "beta": f"{LOCAL}/touch"}.items():
        (said,) = (line for line in paragraphs(result.stderr) if f"node {host}" in line)
        assert cause in said
    assert not (lab.shared / "ran").exists()
    for host, cause in CAUSES.items():
        assert cause in complaint(asked[host].finish())

    alpha.admin("smpd", "-sethosts", hosts)
    checked = alpha.run("mpictl", "check")
    assert checked.returncode == 1
    faults = [line for line in paragraphs(checked.stdout) if line.startswith("FAULT")]
    assert len(faults) == len(CAUSES)
    assert all(cause in fault for cause, fault in zip(CAUSES.values(), faults))
    assert "ranks on these 2 nodes reach each other" in checked.stdout
    alpha.await_idle()
    beta.await_idle()


def test_what_one_node_lacks_is_named_once_and_the_other_ranks_end(trio):
    alpha, beta, gamma = trio
    for host in (alpha, gamma):
        host.path(f"{LOCAL}/data").mkdir()
        shutil.copy(host.path(ACTOR), host.path(f"{LOCAL}/actor"))
    everywhere = ("-hosts", "alpha:2,beta:2,gamma:2")
    said = complaint(alpha.run("mpiexec", *everywhere, f"{LOCAL}/actor", "hello"), 127)
    assert said.count(f"{LOCAL}/actor") == 1 and "beta" in said and "gamma" not in said
    said = alpha.run("mpiexec", *everywhere, ACTOR, "hello", cwd=f"{LOCAL}/data").stderr
    assert said.count(f"{LOCAL}/data") == 1 and "beta" in said and "gamma" not in said

    program = alpha.path(ACTOR).read_bytes().replace(b"libmpi.so.12\0", b"libfit.so.12\0")
    for host in trio:
        host.path(f"{LOCAL}/actor").write_bytes(program)
        host.path(f"{LOCAL}/actor").chmod(0o755)
        if host is not beta:
            host.path(f"{LOCAL}/libfit.so.12").symlink_to(f"{PREFIX}/lib/libmpi.so.12")
    result = alpha.run("mpiexec", "-n", 6, f"{LOCAL}/actor", "hello", env={"LD_LIBRARY_PATH": LOCAL})
    said = complaint(result, 127)
    assert said.count("error while loading") == 1 and "libfit.so.12 cannot be loaded on beta." in said
    for host in trio:
        host.await_idle()


def test_one_switched_off_machine_does_not_stop_the_lab(lab):
    alpha, beta, _ = lab.add_cluster("alpha", "beta", "gamma", **QUICK)
    beta.cut()
    result = alpha.run("mpiexec", "-n", 4, ACTOR, "hello")
    assert hosts_by_rank(result) == ["alpha", "alpha", "gamma", "gamma"]
    (warning,) = paragraphs(result.stderr)
    assert "warning" in warning and "skipping beta" in warning


@pytest.mark.parametrize(
    ("where", "victim"), [(1, "smpd"), (0, "smpd"), (1, "tessera-logon"), (1, "tessera-agent"), (0, "mpiexec")]
)
def test_a_killed_part_ends_the_job_and_leaves_no_orphan(pair, where, victim):
    job = lingering_job(pair[0])
    os.kill(pair[where].pid_of(victim), signal.SIGKILL)
    result = job.finish()
    assert victim == "mpiexec" or f"node {pair[where].name}" in complaint(result)
    for host in pair:
        host.await_idle()


def test_stopping_smpd_ends_its_jobs_and_says_so(pair):
    job = lingering_job(pair[0])
    pair[1].admin("smpd", "-stop")
    assert "node beta (10.77.0.2:8676) has had its smpd stopped" in complaint(job.finish())
    assert not set(pair[1].processes().values()) - {"smpd"}
    pair[0].await_idle()


def test_a_stopped_agent_cannot_keep_a_job_alive(pair):
    job = lingering_job(pair[0])
    os.kill(pair[1].pid_of("tessera-agent"), signal.SIGSTOP)
    os.kill(job.pid, signal.SIGKILL)
    pair[1].await_idle()


@DEADLINES
def test_a_cut_link_ends_the_job_on_both_sides(lab, settings):
    trio = lab.add_cluster("alpha", "beta", "gamma", **settings)
    quiet = lingering_job(trio[0], ranks=6)
    direct = lingering_job(trio[2], "-phrase", PHRASE, ranks=6)
    noisy = trio[0].start("mpiexec", "-hosts", "beta", "-n", 1, "sh", "-c", "while echo on; do sleep 0.1; done")
    noisy.read_line()
    trio[1].cut()
    started = time.monotonic()
    for job in (quiet, direct, noisy):
        assert "node beta (10.77.0.2:8676) stopped answering" in complaint(job.finish())
    for host in trio:
        host.await_idle()
    assert settings or time.monotonic() - started < 30


def test_a_busy_node_or_a_suspended_mpiexec_is_not_declared_dead(lab):
    alpha, beta = lab.add_cluster("alpha", "beta", **QUICK)
    script = "echo up; until [ -e go ]; do sleep 0.05; done; for n in $(seq 30000); do echo $n; done"
    jobs = [
        alpha.start("mpiexec", *flags, "-host", "beta", "-n", 1, "sh", "-c", script)
        for flags in ([], ["-phrase", PHRASE])
    ]
    for job in jobs:
        job.read_line()

    def freeze(pids):
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        (lab.shared / "go").touch()
        time.sleep(2 * QUICK["smpd__link_timeout"])
        for pid in pids:
            os.kill(pid, signal.SIGCONT)

    freeze([job.pid for job in jobs])
    freeze([beta.pid_of("smpd")])
    for job in jobs:
        job.process.send_signal(signal.SIGCONT)  # nsenter stops along with its child
        assert len(lines(job.finish())) == 30000


def flooding_jobs(lab, alpha, beta):
    """One through smpd and one direct, both stopped, with more output on its way than any buffer holds."""
    alpha.admin("sh", "-c", "echo 4096 65536 65536 >/proc/sys/net/ipv4/tcp_rmem")
    script = "echo up; until [ -e go ]; do sleep 0.5; done; seq 20000"
    jobs = [
        alpha.start("mpiexec", *flags, "-hosts", "beta:64", "sh", "-c", script) for flags in ([], ["-phrase", PHRASE])
    ]
    for job in jobs:
        assert [job.read_line() for _ in range(64)] == ["up"] * 64
        os.kill(job.pid, signal.SIGSTOP)
    (lab.shared / "go").touch()
    eventually(lambda: "persist" in beta.admin("ss", "-Hto"), "the direct job's window was shut")
    return jobs


def test_a_suspended_mpiexec_outlasts_the_link_timeout_with_its_window_shut(lab):
    alpha, beta = lab.add_cluster("alpha", "beta", **QUICK)
    jobs = flooding_jobs(lab, alpha, beta)
    time.sleep(4 * QUICK["smpd__link_timeout"])
    for job in jobs:
        resume(job)
        assert len(lines(job.finish())) == 64 * 20000


def test_a_cut_link_is_noticed_while_mpiexec_is_suspended(lab):
    alpha, beta = lab.add_cluster("alpha", "beta", **QUICK)
    jobs = flooding_jobs(lab, alpha, beta)
    alpha.cut()
    beta.await_idle()
    for job in jobs:
        resume(job)
        assert "node beta (10.77.0.2:8676)" in complaint(job.finish())


@pytest.mark.parametrize("timeout", [6, pytest.param(20, marks=pytest.mark.long)])
def test_an_outage_shorter_than_the_link_timeout_ends_no_job(lab, timeout):
    alpha, beta = lab.add_cluster("alpha", "beta", smpd__link_timeout=timeout)
    scripts = ("echo up; exec cat", "until [ -e over ]; do echo up; sleep 0.1; done")
    jobs = [alpha.start("mpiexec", "-host", "beta", "sh", "-c", script) for script in scripts]
    assert [job.read_line() for job in jobs] == ["up", "up"]
    beta.cut()
    time.sleep(timeout - 1)
    beta.reconnect()
    (lab.shared / "over").touch()
    assert [job.finish().returncode for job in jobs] == [0, 0]


def test_a_slow_directory_server_holds_up_only_the_user_who_is_looked_up(lab):
    alpha, beta = lab.add_cluster("alpha", "beta", smpd__connect_timeout=2)
    alpha.admin("sed", "-i", "s/^passwd:/passwd: held/", "/etc/nsswitch.conf")
    alpha.admin("smpd", "-restart", env={"LD_LIBRARY_PATH": f"{PREFIX}/tests/nss"})
    alpha.path("/tmp/hold").touch()
    bobs = alpha.start("mpiexec", "-host", "beta", "whoami", user="bob")
    eventually(alpha.path("/tmp/asked").exists, "smpd had asked for bob's name")
    # It lasts longer than any one step of bob's may.
    assert lines(alpha.run("mpiexec", "-host", "beta", "sh", "-c", "sleep 3; whoami")) == ["alice"]
    assert lines(beta.run("mpiexec", "-host", "alpha", "whoami")) == ["alice"]
    alpha.path("/tmp/hold").unlink()
    assert lines(bobs.finish()) == ["bob"]
