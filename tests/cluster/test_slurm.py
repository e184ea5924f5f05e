"""Under a real Slurm, with the compute nodes alpha and beta, and no smpd."""

import os
import signal
import uuid

import pytest
from helpers import ACTOR, LINGER, complaint, hosts_by_rank, lines, needs
from lab import SHARED, eventually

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


def test_host_outside_the_allocation_is_named(head):
    result = head.run("salloc", "-Q", "-w", "alpha", "mpiexec", "-host", "beta", "true")
    assert "node beta is not in this Slurm allocation" in complaint(result)


def test_killed_mpiexec_leaves_no_rank(head, shared_lab):
    job = head.start("salloc", "-Q", "-N2", "sh", "-c", 'mpiexec -stdin none "$@"; read more', "sh", *LINGER)
    assert [job.read_line(), job.read_line()] == ["up", "up"]
    os.kill(head.pid_of("mpiexec"), signal.SIGKILL)
    eventually(lambda: all("sleep" not in host.processes().values() for host in shared_lab.hosts), "no rank was left")
    job.finish()
