"""Under a real Slurm, with the compute nodes alpha and beta, and no smpd."""

import os
import signal
import time
import uuid
from collections.abc import Iterator

import pytest
from helpers import ACTOR, LINGER, Resets, complaint, hosts_by_rank, lines, needs, reset
from lab import LOCAL, PREFIX, SHARED, Host, Lab, eventually

pytestmark = [needs(f"/usr/sbin/{daemon}") for daemon in ("munged", "slurmctld", "slurmd")]

CONFIGURATION = f"""\
ClusterName=lab
SlurmctldHost=head
SlurmUser=root
AuthInfo=socket={SHARED}/munge.socket
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool
ReturnToService=2
GresTypes=gpu
NodeName=alpha,beta CPUs=8 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
"""
RESUME = 151  # the type of the first frame of a call
TWO_EACH = ("-N2", "--ntasks-per-node=2")


@pytest.fixture(scope="module")
def head(shared_lab):
    head, *nodes = shared_lab.add_hosts("head", "alpha", "beta")
    for host in shared_lab.hosts:
        host.admin(
            "sh", "-ec", "mkdir -p /etc/slurm /run/state /run/spool; cat > /etc/slurm/slurm.conf", input=CONFIGURATION
        )
        host.path("/etc/slurm/gres.conf").write_text("Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
    head.admin("mungekey", "--keyfile=/run/munge.key")
    files = [f"--{kind}-file=/run/munge.{kind}" for kind in ("key", "log", "pid", "seed")]
    head.admin("munged", "--force", f"--socket={SHARED}/munge.socket", *files)
    head.admin("slurmctld")
    eventually(lambda: head.admin("ss", "-Hltn", "sport = :6817"), "slurmctld listened")
    for node in nodes:
        node.admin("slurmd")
    eventually(lambda: head.run("sinfo", "-h", "-o", "%D %t").stdout == "2 idle\n", "both nodes were idle")
    return head


@pytest.fixture
def walled(head: Host, shared_lab: Lab) -> Iterator[Host]:
    """It takes no call of mpiexec's and makes none, so all goes through srun."""
    beta = shared_lab.hosts[2]
    for host in (head, beta):
        host.firewall(f"@ih,0,8 != 0 @ih,8,24 {RESUME} drop")
    yield beta
    for host in (head, beta):
        host.admin("nft", "flush", "ruleset")


def batch(head, script, *flags):
    """Runs a batch script. Unlike sbatch --wait, it sees the end at once."""
    name = f"{SHARED}/{uuid.uuid4()}"
    lines(head.run("sbatch", *flags, "-o", name, "--wrap", f"{script}; echo $? > {name}.new; mv {name}.new {name}.end"))
    eventually(head.path(f"{name}.end").exists, "the batch job had ended")
    return head.run("sh", "-c", f"cat {name}; exit $(cat {name}.end)")


def test_srun_starts_our_ranks_across_nodes(head):
    result = head.run("srun", "--mpi=pmi2", *TWO_EACH, ACTOR, "hello")
    assert hosts_by_rank(result) == ["alpha", "alpha", "beta", "beta"]
    assert result.stdout.count("neighbours=2") == 4


def test_ranks_under_srun_share_memory_within_a_node(head):
    result = head.run("srun", "--mpi=pmi2", "-w", "beta", "-n3", ACTOR, "hello", env={"TESSERA_TRANSPORT": "shm"})
    assert hosts_by_rank(result) == ["beta"] * 3


def test_abort_ends_the_step(head):
    result = head.run("srun", "--mpi=pmi2", "-N2", ACTOR, "abort", 1, 7)
    assert result.returncode != 0 and "last words" in result.stdout


def test_ranks_under_srun_spawn_within_the_allocation(head):
    said = lines(head.run("srun", "--mpi=pmi2", "-N2", ACTOR, "spawn", 2, "alpha,beta", ACTOR, "hello"))
    assert [line.split()[-1] for line in said] == ["host=alpha", "host=beta", "spawned", "spawned"]


def test_srun_without_pmi_is_refused_with_the_remedy(head):
    result = head.run("srun", "--mpi=none", "-N2", ACTOR, "hello")
    assert result.returncode != 0 and result.stdout == ""
    assert "srun --mpi=pmi2" in result.stderr


def test_mpiexec_in_a_batch_script_takes_the_allocation(head):
    assert hosts_by_rank(batch(head, f"mpiexec {ACTOR} hello", *TWO_EACH)) == ["alpha", "alpha", "beta", "beta"]


def test_cpus_per_task_does_not_shrink_a_nodes_share(head):
    # Slurm 22.05 reads this variable, and later ones read that which sbatch sets.
    script = "SRUN_CPUS_PER_TASK=2 mpiexec sh -c 'echo $SLURM_CPUS_ON_NODE $SLURM_CPUS_PER_TASK'"
    assert lines(batch(head, script, "-N2", "--ntasks-per-node=3", "-c2")) == ["6 2"] * 6


def test_ranks_get_their_own_nodes_variables(head):
    other = head.start("srun", "-w", "alpha", "--gres=gpu:1", "sh", "-c", "echo $CUDA_VISIBLE_DEVICES; cat")
    assert other.read_line() == "0"
    show = "echo $SLURMD_NODENAME $SLURM_NODEID $SLURM_PROCID $SLURM_LOCALID $CUDA_VISIBLE_DEVICES"
    said = lines(batch(head, f"mpiexec sh -c '{show}'", *TWO_EACH, "--gres=gpu:1"))
    assert said == ["alpha 0 0 0 1", "alpha 0 1 1 1", "beta 1 2 0 0", "beta 1 3 1 0"]
    other.finish()


def test_ranks_keep_what_the_batch_script_has_chosen(head):
    job = "CUDA_VISIBLE_DEVICES=7 mpiexec sh -c 'echo $(umask) $(ulimit -Ss) $CUDA_VISIBLE_DEVICES'"
    assert lines(batch(head, f"umask 027; ulimit -Ss 65536; {job}", "-N2")) == ["0027 65536 7"] * 2


def test_mpiexec_in_a_step_reaches_the_whole_allocation(head):
    result = head.run("salloc", "-Q", *TWO_EACH, "srun", "-N1", "-n1", "mpiexec", ACTOR, "hello")
    assert hosts_by_rank(result) == ["alpha", "alpha", "beta", "beta"]


def test_program_run_directly_in_a_batch_script_is_one_rank(head):
    assert hosts_by_rank(batch(head, f"{ACTOR} hello", "-N2", "-n4")) == ["alpha"]


def test_any_bytes_pass_through_srun(head):
    job = "salloc -Q -N2 mpiexec -stdin 1 sh -c 'cat; echo e >&2'"
    result = head.run("sh", "-ec", f"head -c 1M /dev/urandom > data; {job} < data | cmp - data")
    assert (result.returncode, result.stderr) == (0, "e\ne\n")


@needs("tcpdump")
@needs("nft")
def test_what_srun_forwards_is_encrypted(head: Host, walled: Host) -> None:
    beta = walled
    recorder = beta.start(
        "sh", "-c", "exec tcpdump -Z root -i eth0 --immediate-mode -Uw /tmp/capture 2>&1", user="root"
    )
    assert "listening" in recorder.read_line()
    result = head.run("salloc", "-Q", "-w", "beta", "mpiexec", "tr", "a-z", "A-Z", input="confidential\n")
    assert lines(result) == ["CONFIDENTIAL"]
    head.run("bash", "-c", "echo the-end-marker >/dev/udp/beta/9")
    eventually(lambda: b"the-end-marker" in beta.path("/tmp/capture").read_bytes(), "the capture was complete")
    os.kill(beta.pid_of("tcpdump"), signal.SIGTERM)
    capture = beta.path("/tmp/capture").read_bytes()
    assert b"tessera-agent is listening" in capture and b"confidential" not in capture.lower()


@pytest.mark.long
def test_short_outage_ends_no_job(head: Host, shared_lab: Lab) -> None:
    job = head.start("salloc", "-Q", "-w", "beta", "mpiexec", "sh", "-c", "echo up; cat")
    assert job.read_line() == "up"
    shared_lab.hosts[2].cut()
    job.write_line("meanwhile")
    time.sleep(19)
    shared_lab.hosts[2].reconnect()
    assert lines(job.finish()) == ["meanwhile"]


def test_job_outlives_resets(head: Host, shared_lab: Lab) -> None:
    job = head.start("salloc", "-Q", "-w", "beta", "mpiexec", "sh", "-c", "echo up $SLURM_PTY_PORT; cat")
    assert job.read_line() == "up"
    eventually(lambda: "tessera-agent" not in head.processes().values(), "the heartbeats through srun had ended")
    assert reset(head) >= 2
    with Resets([head, shared_lab.hosts[2]]) as resets:
        job.echo_numbers_until(lambda: resets.count >= 20)
    assert lines(job.finish()) == []


@needs("nft")
@pytest.mark.long
def test_a_reset_ends_a_job_that_has_only_sruns_connection(head: Host, walled: Host) -> None:
    job = head.start("salloc", "-Q", "-w", "beta", "mpiexec", *LINGER)
    job.read_line()
    assert reset(head)
    assert "lost the agent on node beta" in complaint(job.finish())


@pytest.mark.parametrize(
    ("user", "purpose", "reason"),
    [("bob", "", "is another user's"), ("alice", "-other", "was made for something else")],
)
def test_another_agent_at_the_end_of_srun_is_told_nothing(head: Host, user: str, purpose: str, reason: str) -> None:
    """This srun hands its stdin and stdout to an agent that somebody else has started."""
    folder = f"{SHARED}/{uuid.uuid4()}"
    script = f"""#!/bin/sh
        shift $(($# - 2)); echo "$2" >{folder}/purpose
        cat {folder}/out & exec cat >{folder}/in"""
    head.admin("sh", "-ec", f"umask 0; mkdir {folder}; cd {folder}; mkfifo in out purpose")
    head.admin("install", "/dev/stdin", f"{folder}/srun", input=script)
    agent = f"{PREFIX}/libexec/tessera-agent --announce {SHARED}/munge.socket $(cat purpose){purpose} <in >out"
    impostor = head.start("sh", "-c", agent, user=user, cwd=folder)
    result = head.run("salloc", "-Q", "-w", "beta", "mpiexec", "-launcher-exec", f"{folder}/srun", "echo", "ran")
    assert f"node beta cannot be used: its MUNGE credential {reason}" in complaint(result) and result.stdout == ""
    assert impostor.finish().returncode == 1


def test_a_failing_scontrol_does_not_turn_the_proof_off(head: Host) -> None:
    head.admin("install", "-D", "/dev/stdin", f"{LOCAL}/broken/scontrol", input="#!/bin/sh\necho cut off >&2; exit 1\n")
    result = head.run("salloc", "-Q", "-w", "beta", "sh", "-c", f"PATH={LOCAL}/broken:$PATH mpiexec true")
    assert "scontrol show config: cut off" in complaint(result)


def test_host_outside_the_allocation_is_named(head):
    result = head.run("salloc", "-Q", "-w", "alpha", "mpiexec", "-host", "beta", "true")
    assert "node beta is not in this Slurm allocation" in complaint(result)


def test_killed_mpiexec_leaves_no_rank(head, shared_lab):
    job = head.start("salloc", "-Q", "-N2", "sh", "-c", 'mpiexec -stdin none "$@"; read more', "sh", *LINGER)
    assert [job.read_line(), job.read_line()] == ["up", "up"]
    os.kill(head.pid_of("mpiexec"), signal.SIGKILL)
    eventually(lambda: all("sleep" not in host.processes().values() for host in shared_lab.hosts), "no rank was left")
    job.finish()
