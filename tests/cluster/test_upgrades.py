"""Replacing the programs under a running manager."""

import subprocess

import pytest
from helpers import complaint, lines
from lab import PHRASE, PREFIX, eventually

PROGRAMS = ("bin/smpd", "bin/mpiexec", "bin/mpictl", "libexec/tessera-logon", "libexec/tessera-agent")
LATER = "9.9.9"


def install(lab, host, release):
    """Gives the host programs of its own, which differ from the built ones in their release's number."""
    built = subprocess.check_output([lab.prefix / "bin/smpd", "-version"]).split()[-1]
    other = release.encode().ljust(len(built), b"0")
    if not host.path("/run/own").exists():
        copy = f"cp -a {PREFIX}/$part /run/own && mount --bind /run/own/$part {PREFIX}/$part"
        host.admin("sh", "-ec", f"chmod 755 /run; mkdir /run/own; for part in bin libexec; do {copy}; done")
    for program in PROGRAMS:
        draft = host.path(f"{PREFIX}/{program}.new")
        draft.write_bytes((lab.prefix / program).read_bytes().replace(built + b"\0", other + b"\0"))
        draft.chmod(0o755)
        draft.rename(host.path(f"{PREFIX}/{program}"))


def runs(host, release):
    return f"smpd {release}" in host.run("smpd", "-status").stdout


def echoing_job(host, target):
    job = host.start("mpiexec", "-port", 8676, "-host", target, "-n", 1, "cat")
    job.write_line("before")
    assert job.read_line() == "before"
    return job


def finish_unharmed(job):
    job.write_line("after")
    assert lines(job.finish()) == ["after"]


def cluster_of(lab, release, *names):
    hosts = lab.add_hosts(*names)
    for host in hosts:
        install(lab, host, release)
        host.install_smpd()
    return hosts


@pytest.mark.parametrize("command", ["-restart", "-restart -idle", "-install", "-stop"])
def test_the_new_smpd_replaces_an_idle_one_of_another_release(lab, command):
    (alpha,) = cluster_of(lab, "8.0.0", "alpha")
    old = alpha.pid_of("smpd")
    install(lab, alpha, LATER)
    alpha.admin("smpd", *command.split())
    assert runs(alpha, LATER) == (command != "-stop")
    eventually(lambda: old not in alpha.processes(), "the old manager had gone")


def test_an_upgrade_ends_no_job_and_the_managers_follow_by_themselves(lab):
    alpha, beta = cluster_of(lab, "8.0.0", "alpha", "beta")
    (gamma,) = lab.add_hosts("gamma")
    install(lab, gamma, "8.0.0")
    lines(gamma.run("smpd", "-start", "-phrase", PHRASE))
    job = echoing_job(alpha, "beta")
    for host in (alpha, beta, gamma):
        install(lab, host, LATER)
    assert "restarts once they have ended" in alpha.admin("smpd", "-install")
    assert "only an administrator" in complaint(beta.run("smpd", "-restart", "-idle"))
    eventually(lambda: runs(gamma, LATER), "the idle personal manager had restarted")
    eventually(lambda: "have been replaced" in beta.log(), "the busy manager had noticed")
    assert "restarts once its jobs have ended" in complaint(beta.run("smpd", "-status"))
    finish_unharmed(job)
    eventually(lambda: runs(alpha, LATER) and runs(beta, LATER), "the others had restarted")
    assert lines(alpha.run("mpiexec", "-host", "beta", "-n", 1, "hostname")) == ["beta"]


def test_installing_spares_a_busy_service_whose_port_has_been_changed(lab):
    (alpha,) = lab.add_cluster("alpha")
    manager = alpha.pid_of("smpd")
    job = echoing_job(alpha, "alpha")
    alpha.configure(smpd__port=9000)
    assert "restarts once they have ended" in alpha.admin("smpd", "-install")
    finish_unharmed(job)
    eventually(lambda: alpha.run("smpd", "-status").returncode == 0, "it answered at the new port")
    assert alpha.pid_of("smpd") == manager


def test_a_manager_stays_if_the_new_program_would_not_start(lab):
    (alpha,) = cluster_of(lab, LATER, "alpha")
    alpha.admin("sh", "-ec", f"cd {PREFIX}/bin; mv smpd good; cp /bin/false smpd")
    alpha.admin("mpictl", "key", "new")
    alpha.admin("good", "-enrol", input=alpha.admin("mpictl", "key", "export"))
    assert "would not start" in complaint(alpha.run("mpictl", "all", "restart", user="root"))
    alpha.admin("good", "-status")


def test_a_busy_manager_of_the_first_release_is_stopped_only_when_told(lab):
    alpha, beta = cluster_of(lab, "0.1.0", "alpha", "beta")
    job = echoing_job(alpha, "beta")
    for host in (alpha, beta):
        install(lab, host, LATER)
        assert "is left alone" in complaint(host.run("smpd", "-install", user="root"), 0)
        assert "is left alone" in complaint(host.run("smpd", "-restart", "-idle", user="root"))
    job.write_line("still")
    assert job.read_line() == "still"
    beta.admin("smpd", "-restart")
    assert runs(beta, LATER) and job.finish().returncode != 0
