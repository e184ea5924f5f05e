"""Jobs across hosts that run a real sshd and no smpd, and staging to them."""

import os
import select
import signal
import time
from collections.abc import Iterator

import pytest
from helpers import ACTOR, Resets, complaint, hosts_by_rank, lines, lingering_job, needs, reset, resume
from lab import LOCAL, PASSWORDS, PATIENCE, PREFIX, SHARED, Host, eventually

SSHD = "/usr/sbin/sshd"
pytestmark = needs(SSHD)

SSH = ("mpiexec", "-launcher", "ssh")
MARK = ("touch", f"{SHARED}/ran")
SSH_CONFIGURATION = """\
Host nickname keyless-alpha
  HostName alpha
Host keyless-beta
  HostName beta
Host keyless-*
  PubkeyAuthentication no
Host *
  KexAlgorithms curve25519-sha256
"""


@pytest.fixture(scope="module")
def hosts(shared_lab):
    """bare lacks Tessera, and off runs no sshd. alice's login shell prints a greeting."""
    made = {host.name: host for host in shared_lab.add_hosts("head", "alpha", "beta", "bare", "off")}
    made["head"].admin("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "host_key")
    setup = (
        'cd; mkdir .ssh; ssh-keygen -q -t ed25519 -N "" -f .ssh/id_ed25519; cp .ssh/*.pub .ssh/authorized_keys;'
        'cat > .ssh/config; echo "* $(cat ../host_key.pub)" > .ssh/known_hosts; echo "echo Welcome" > .bashrc'
    )
    lines(made["head"].run("sh", "-ec", setup, input=SSH_CONFIGURATION))
    made["bare"].admin("mount", "-t", "tmpfs", "none", f"{PREFIX}/libexec")
    for name in ("alpha", "beta", "bare"):
        setup = "usermod -s /bin/bash alice; mkdir /run/sshd; mount -o remount,size=8m /tmp"
        made[name].admin("sh", "-ec", f"{setup}; {SSHD} -f /dev/null -h {SHARED}/host_key")
        eventually(made[name].path("/run/sshd.pid").exists, "sshd listened")
    return made


@pytest.fixture
def head(hosts, shared_lab):
    """After each test, nothing is left running or lying about, and no rank has left the mark."""
    yield hosts["head"]
    for host in hosts.values():
        eventually(lambda host=host: list(host.processes().values()) in ([], ["sshd"]), f"{host.name} was idle")
        assert not list(host.path("/tmp").glob("tessera-stage-*"))
    assert not (shared_lab.shared / "ran").exists()


@pytest.fixture
def walled(hosts: dict[str, Host]) -> Iterator[Host]:
    """Only ssh gets into it or out of it, so its agent has nothing but ssh's pipes."""
    hosts["beta"].firewall("tcp dport != 22 drop")
    yield hosts["beta"]
    hosts["beta"].admin("nft", "flush", "ruleset")


def test_job_spans_the_hosts_by_their_slots(head):
    result = head.run(*SSH, "-hosts", "alpha:2,head,beta", "-n", 6, ACTOR, "hello")
    assert hosts_by_rank(result) == ["alpha", "alpha", "head", "beta", "alpha", "alpha"]
    assert result.stdout.count("neighbours=4 host=alpha") == 4


def test_names_mean_what_the_ssh_configuration_says(head):
    assert lines(head.run(*SSH, "-host", "nickname", "hostname")) == ["alpha"]


def test_words_environment_folder_and_console_arrive_unchanged(head):
    show = ("sh", "-c", 'echo "$1 $V $(pwd) $(cat)"; echo e >&2; exit 3', "sh", "$(x); 'a\"")
    result = head.run(*SSH, "-host", "beta", *show, env={"V": "`v`"}, input="in")
    assert complaint(result, 3) == "e\nmpiexec: rank 0 on node beta exited with status 3.\n"
    assert result.stdout == f"$(x); 'a\" `v` {SHARED} in\n"


def test_ranks_keep_the_umask_and_the_stack_limit(head):
    job = " ".join(SSH) + " -host beta sh -c 'echo $(umask) $(ulimit -Ss)'"
    assert lines(head.run("sh", "-ec", f"umask 027; ulimit -Ss 65536; {job}")) == ["0027 65536"]


@needs("nft")
def test_stopped_mpiexec_outlasts_the_agents_patience(head, walled):
    job = head.start(*SSH, "-host", "beta", "sh", "-c", "echo up; cat; echo done")
    job.read_line()
    os.kill(job.pid, signal.SIGSTOP)
    time.sleep(31)
    resume(job)
    assert lines(job.finish()) == ["done"]


@needs("nft")
def test_killed_mpiexec_leaves_no_rank_where_only_ssh_gets_through(head: Host, walled: Host) -> None:
    os.kill(lingering_job(head, *SSH[1:], "-host", "beta").pid, signal.SIGKILL)
    eventually(lambda: "sleep" not in walled.processes().values(), "no rank was left")


def test_job_outlives_ssh_and_any_reset_after_that(head: Host, hosts: dict[str, Host]) -> None:
    job = head.start(*SSH, "-mca", "log.level", "debug", "-host", "beta", "sh", "-c", "echo up; cat; exit 3")
    assert job.read_line() == "up" and job.process.stderr
    assert any(b"goes on over a new connection" in line for line in job.process.stderr)
    assert reset(head) >= 2
    eventually(lambda: "ssh" not in head.processes().values(), "ssh had ended")
    with Resets([head, hosts["beta"]]) as resets:
        job.echo_numbers_until(lambda: resets.count >= 50)
        assert "exited with status 3" in complaint(job.finish(), 3)


def test_spawn_reaches_a_host_that_the_job_did_not_have(head):
    said = lines(head.run(*SSH, "-host", "alpha", ACTOR, "spawn", 2, "beta,head", ACTOR, "hello"))
    assert [line.split()[-1] for line in said] == ["host=beta", "host=head", "spawned"]


def test_each_faulty_host_is_named_with_its_own_cause(head):
    result = head.run(*SSH, "-hosts", "head,off,keyless-alpha,bare", *MARK, ":", "-host", "beta", "/no/such")
    off, keyless, bare, beta = complaint(result).split("mpiexec: ")[1:]
    assert "node off" in off and "Connection refused" in off
    assert "node keyless-alpha" in keyless and "no terminal at which to ask for a password" in keyless
    assert "node bare lacks Tessera" in bare
    assert 'node beta: the program "/no/such" was not found' in beta


def test_hosts_ask_for_passwords_in_turn(head):
    job = head.start("script", "-qec", " ".join(SSH) + " -hosts keyless-alpha,keyless-beta hostname", "/dev/null")
    for _ in range(2):
        shown = b""
        while not shown.endswith(b"password: "):
            assert select.select([job.process.stdout], [], [], PATIENCE)[0], shown
            shown += job.process.stdout.read(1) or pytest.fail(shown.decode())
        job.process.stdin.write(PASSWORDS["alice"].encode() + b"\n")
    job.process.wait(PATIENCE)
    assert sorted(job.finish().stdout.split()) == ["alpha", "beta"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ending_mpiexec_ends_the_ranks_everywhere(head, number):
    job = lingering_job(head, *SSH[1:], "-hosts", "alpha,beta")
    os.kill(job.pid, number)
    assert job.finish().returncode in (130, -signal.SIGKILL)


def test_lost_agent_ends_the_job_and_names_its_node(head, hosts):
    job = lingering_job(head, *SSH[1:], "-hosts", "alpha,beta")
    os.kill(hosts["beta"].pid_of("tessera-agent"), signal.SIGTERM)
    assert "node beta" in complaint(job.finish())


def test_nothing_is_copied_unless_staging_is_asked_for(head):
    lines(head.run("cp", ACTOR, f"{LOCAL}/actor"))
    job = ("-hosts", "alpha,beta", "./actor", "hello")
    assert 'nodes alpha, beta: the program "./actor" was not found' in complaint(head.run(*SSH, *job, cwd=LOCAL), 127)
    assert hosts_by_rank(head.run(*SSH, "-stage", *job, cwd=LOCAL)) == ["alpha", "beta"]


def test_ranks_work_among_the_staged_files_and_a_terminal_shows_progress(head):
    head.path(f"{LOCAL}/data file").write_bytes(os.urandom(1 << 20))
    job = " ".join(SSH) + " -stage-file 'data file' -hosts alpha,beta cksum 'data file'"
    shown = head.run("script", "-qec", job, "/dev/null", cwd=LOCAL).stdout
    assert "% of 1.0 MiB" in shown
    assert shown.count(head.run("cksum", "data file", cwd=LOCAL).stdout) == 2


def test_results_written_among_the_staged_files_are_kept(head, hosts):
    kept = head.run(*SSH, "-stage-file", "/etc/hosts", "-host", "alpha", "touch", "result").stderr.split()[-1]
    assert hosts["alpha"].admin("sh", "-c", f"ls {kept} && rm {kept}/result && rmdir {kept}") == "result\n"


def test_staging_to_a_full_disk_starts_no_rank(head):
    head.admin("truncate", "-s", "20M", f"{LOCAL}/large")
    said = complaint(head.run(*SSH, "-stage-file", f"{LOCAL}/large", "-hosts", "alpha", *MARK))
    assert "node alpha: staging failed" in said and "No space left" in said


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_staging_starts_no_rank(head, hosts, number):
    head.admin("truncate", "-s", "7M", f"{LOCAL}/large")
    head.admin(*"tc qdisc add dev eth0 root tbf rate 2mbit burst 64k latency 1s".split())
    job = head.start(*SSH, "-stage-file", f"{LOCAL}/large", "-host", "alpha", *MARK)
    eventually(lambda: list(hosts["alpha"].path("/tmp").glob("*/large")), "staging had begun")
    os.kill(job.pid, number)
    head.admin(*"tc qdisc delete dev eth0 root".split())
    assert job.finish().returncode != 0


def test_file_that_cannot_be_staged_is_named(head):
    assert "cannot stage absent: No such file" in complaint(head.run(*SSH, "-stage-file", "absent", *MARK), 2)


@pytest.mark.long
@pytest.mark.parametrize("is_walled", [False, True])
def test_short_outage_ends_no_job(head, hosts, request, is_walled):
    if is_walled:
        request.getfixturevalue("walled")
    job = head.start(*SSH, "-host", "beta", "sh", "-c", "echo up; cat; echo done")
    job.read_line()
    hosts["beta"].cut()
    time.sleep(20)
    hosts["beta"].reconnect()
    assert lines(job.finish()) == ["done"]


@pytest.mark.long
def test_cut_link_ends_both_sides(hosts):
    """It comes last, since beta stays cut off."""
    job = lingering_job(hosts["head"], *SSH[1:], "-hosts", "alpha,beta")
    hosts["beta"].cut()
    assert "node beta" in complaint(job.finish())
    eventually(lambda: set(hosts["beta"].processes().values()) == {"sshd"}, "beta had ended its ranks")
