"""The flags, variables and allocations that job scripts for other MPIs rely on."""

import os
import re
import socket
from pathlib import Path

import pytest
from jobs import ACTOR, MPIEXEC, hellos, lines, mpiexec

RANK = ("sh", "-c", "echo $PMI_RANK/$PMI_SIZE")
BOTH_STREAMS = ("sh", "-c", "echo out$PMI_RANK; echo err$PMI_RANK >&2")
# 128 hardware threads: 64 to a socket, 32 to a NUMA node, 16 to an L3 cache, 4 to an L2 cache and 2 to a core.
MANY_CORES = {"HWLOC_SYNTHETIC": "package:2 numa:2 l3:2 l2:4 core:2 pu:2"}


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture
def ssh(tmp_path):
    """Flags that make every host's agent start on this machine."""
    return ("-launcher-exec", script(tmp_path / "ssh", '#!/bin/sh\nfor last; do :; done\neval "$last"\n'))


def hosts_of_ranks(*words, **options):
    result = mpiexec(*words, "sh", "-c", "printf '%03d %s\\n' $PMI_RANK $MPI_NODE_NAME", **options)
    return "".join(line.split()[1] for line in lines(result))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-n 3 --bind-to hwthread", "0 2 4"),
        ("-n 3 --use-hwthread-cpus --bind-to hwthread", "0 1 2"),
        ("-n 3 --map-by hwthread", "0 1 2"),
        ("-n 2 --bind-to core:overload-allowed", "0-1 2-3"),
        ("-n 2 --bind-to l2cache", "0-3 4-7"),
        ("-n 2 --bind-to L3cache", "0-15 16-31"),
        ("-n 5 --bind-to numa", "0-31 32-63 64-95 96-127 0-31"),
        ("-n 3 --map-by package", "0-63 64-127 0-63"),
        ("-n 3 --map-by numa --bind-to core", "0-1 32-33 64-65"),
        ("-n 3 --map-by core --bind-to l2cache", "0-3 0-3 4-7"),
        ("-n 3 --map-by socket:PE=4", "0-7 64-71 8-15"),
        ("-n 2 --map-by slot:PE=3", "0-5 6-11"),
        ("-n 2 --map-by :HWTCPUS:PE=3", "0-2 3-5"),
        ("-n 4 --map-by socket --bind-to core --rank-by core", "0-1 2-3 64-65 66-67"),
        ("--map-by ppr:2:socket --bind-to core", "0-1 2-3 64-65 66-67"),
        ("--map-by ppr:2:socket --bind-to core --rank-by socket", "0-1 64-65 2-3 66-67"),
        ("--map-by ppr:1:numa:PE=2", "0-3 32-35 64-67 96-99"),
        ("--npersocket 1", "0-63 64-127"),
        ("-n 2 --cpu-set 2-3,8", "4-7,16-17 4-7,16-17"),
        ("--cpu-set 2,8 --map-by ppr:1:core", "4-5 16-17"),
        ("-n 3 -bind-to user:0+64,7", "0,64 7 0,64"),
        ("-n 2 -bind-to core:4", "0-7 8-15"),
        ("-n 2 -bind-to numa:2", "0-63 64-127"),
        ("-n 2 --mca hwloc_base_binding_policy numa", "0-31 32-63"),
        ("-n 2 -genv OMP_NUM_THREADS 64 --map-by numa", "0-31 32-63"),
        ("-H localhost:* --map-by slot:PE=32", "0-63 64-127"),
    ],
)
def test_bindings_on_a_node_of_many_cores(flags, expected):
    result = mpiexec(*flags.split(), "--report-bindings", "true", env=MANY_CORES)
    assert result.returncode == 0, result.stderr
    assert " ".join(re.findall(r"would be bound to processors? (\S+)", result.stderr)) == expected


@pytest.mark.parametrize(("flags", "ranks"), [("-H localhost:*", 3), ("--use-hwthread-cpus", 6)])
def test_slots_are_cores_unless_hardware_threads_are_asked_for(flags, ranks):
    assert len(lines(mpiexec(*flags.split(), *RANK, env={"HWLOC_SYNTHETIC": "core:3 pu:2"}))) == ranks


def test_explicit_binding_takes_effect():
    cpu = max(os.sched_getaffinity(0))
    result = mpiexec("-bind-to", f"user:{cpu}", "grep", "Cpus_allowed_list", "/proc/self/status")
    assert lines(result) == [f"Cpus_allowed_list:\t{cpu}"]


@pytest.mark.skipif(not Path("/proc/self/numa_maps").exists(), reason="needs a kernel with NUMA")
@pytest.mark.parametrize("policy", ["bind:0", "interleave:0"])
def test_memory_policy_takes_effect(policy):
    result = mpiexec("-membind", policy, "head", "-1", "/proc/self/numa_maps")
    if "Operation not permitted" in result.stderr:
        assert result.returncode == 1  # as in a container that forbids set_mempolicy
    else:
        assert lines(result)[0].split()[1] == policy


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--cpu-set 64", "names CPU 64, but this job's are 0 to 63"),
        ("--cpu-set 64 --map-by ppr:1:core", "names CPU 64"),
        ("-bind-to user:128", "names processor 128, but this job has only 0-127"),
        ("-membind bind:4", "names NUMA node 4"),
        ("--nooversubscribe -H localhost:2 -n 3", "more ranks than the 2"),
        ("-nolocal", "leaves no host"),
        ("-rmk pbs", "PBS_NODEFILE is not set"),
    ],
)
def test_placement_that_cannot_be_had_starts_no_rank(flags, complaint):
    result = mpiexec(*flags.split(), *RANK, env=MANY_CORES)
    assert result.returncode != 0 and result.stdout == ""
    assert complaint in result.stderr


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-H a:3,b:1 --rank-by node", "abaa"),
        ("-H a:2,b:2 -n 3 --map-by node --rank-by slot", "aab"),
        ("-H a,a,b --map-by ppr:1:socket", "aabb"),
        ("-H localhost,a:* -nolocal --cpu-set 0-2", "aaa"),
        ("-hosts-group n[1-2] -rr -n 3", "n1n2n1"),
    ],
)
def test_ranks_are_shared_out_among_hosts(ssh, flags, expected):
    assert hosts_of_ranks("-bootstrap", "ssh", *ssh, *flags.split(), env=MANY_CORES) == expected


def test_map_is_displayed(ssh):
    result = mpiexec("-bootstrap", "ssh", *ssh, "-H", "a:2,b", "-n", 4, "--display-map", "true")
    assert result.stderr.splitlines()[1:] == ["  a: ranks 0-1,3", "  b: rank 2"]


def allocation(scheduler, folder):
    """Two slots on host a and one on b."""
    file = folder / "allocation"
    file.write_text("a\na\nb\n" if scheduler == "pbs" else "a 2 all.q@a UNDEFINED\nb 1 all.q@b UNDEFINED\n")
    return {
        "pbs": {"PBS_JOBID": "7.head", "PBS_NODEFILE": str(file)},
        "lsf": {"LSB_JOBID": "7", "LSB_MCPU_HOSTS": "a 2 b 1"},
        "sge": {"JOB_ID": "7", "PE_HOSTFILE": str(file)},
    }[scheduler]


@pytest.mark.parametrize("scheduler", ["pbs", "lsf", "sge"])
def test_allocation_gives_the_hosts_and_the_size(ssh, tmp_path, scheduler):
    env = allocation(scheduler, tmp_path)
    assert hosts_of_ranks(*ssh, env=env) == "aab"
    assert hosts_of_ranks(*ssh, "-bootstrap", scheduler, "-ppn", 1, env=env) == "ab"
    assert hosts_of_ranks(*ssh, "-rmk", "user", env=env) == socket.gethostname()


def test_allocation_of_this_machine_needs_no_ssh(tmp_path):
    (tmp_path / "nodes").write_text(f"{socket.gethostname()}.cluster.invalid\n" * 2)
    env = {"PBS_JOBID": "7", "PBS_NODEFILE": str(tmp_path / "nodes")}
    assert len(hellos(mpiexec("-launcher-exec", "false", ACTOR, "hello", env=env))) == 2


def test_allocation_that_cannot_be_read_is_named(tmp_path):
    result = mpiexec("true", env={"PBS_JOBID": "7", "PBS_NODEFILE": str(tmp_path / "gone")})
    assert result.returncode == 2 and "PBS_NODEFILE" in result.stderr and "-rmk user" in result.stderr


def test_ranks_get_open_mpis_variables_for_their_own_job(ssh):
    names = ("RANK", "SIZE", "LOCAL_RANK", "LOCAL_SIZE", "NODE_RANK")
    show = ("sh", "-c", "echo " + "/".join(f"$OMPI_COMM_WORLD_{name}" for name in names))
    assert lines(mpiexec("-bootstrap", "ssh", *ssh, "-H", "a,b:2", *show)) == ["0/3/0/1/0", "1/3/0/2/0", "2/3/1/2/1"]
    assert lines(mpiexec("-n", 2, MPIEXEC, *show)) == ["0/1/0/1/0"] * 2
    assert lines(mpiexec("-n", 2, MPIEXEC, "-keep-mpi", *show)) == ["////"] * 2


def test_variables_can_be_excluded():
    assert lines(mpiexec("-genvexcl", "A", "sh", "-c", "echo $A$B", env={"A": "A", "B": "B"})) == ["B"]


def test_universe_size_can_be_set():
    ask = "echo cmd=get_universe_size >&$PMI_FD; head -1 <&$PMI_FD"
    assert "size=37" in mpiexec("-usize", 37, "bash", "-c", ask).stdout.split()


@pytest.mark.parametrize(("ranks", "sizes"), [("all", [300_000] * 3), ("0,2", [300_000, 0, 300_000])])
def test_stdin_reaches_several_ranks(ranks, sizes):
    result = mpiexec("-l", "-n", 3, "--stdin", ranks, "wc", "-c", input="x" * 300_000)
    assert lines(result) == [f"[{rank}] {size}" for rank, size in enumerate(sizes)]


def test_rank_that_ends_holds_up_nobodys_stdin():
    assert lines(mpiexec("--stdin", "all", "true", ":", "wc", "-c", input="x" * 300_000)) == ["300000"]


def test_lines_can_be_labelled_stamped_and_merged():
    result = mpiexec("-prepend-pattern", "<%r 5%%>", "--timestamp-output", "--merge-stderr-to-stdout", *BOTH_STREAMS)
    stamped = [re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d (.*)", line) for line in lines(result)]
    assert sorted(match[1] for match in stamped) == ["<0 5%>err0", "<0 5%>out0"]
    assert result.stderr == ""


@pytest.mark.parametrize(("ending", "job", "shown"), [("", "1", 10), (":nojobid,nocopy", ".", 0)])
def test_output_goes_to_a_folder_for_each_rank(tmp_path, ending, job, shown):
    assert len(lines(mpiexec("-n", 10, "--output-filename", f"{tmp_path}/out{ending}", *BOTH_STREAMS))) == shown
    folder = tmp_path / "out" / job / "rank.07"
    assert [(folder / name).read_text() for name in ("stdout", "stderr")] == ["out7\n", "err7\n"]


def test_copy_in_a_folder_loses_nothing_of_a_long_output(tmp_path):
    result = mpiexec("--output-filename", tmp_path, "seq", 200_000)
    assert result.stdout.count("\n") == 200_000 and (tmp_path / "1/rank.0/stdout").read_text() == result.stdout


def test_flags_without_effect_are_taken_and_quiet_leaves_out_warnings():
    flags = "--prefix /opt/ompi -ordered-output -iface lo --prtemca plm_rsh_agent ssh --map-by :OVERSUBSCRIBE --quiet"
    result = mpiexec(*flags.split(), "-n", 2, *RANK)
    assert (lines(result), result.stderr) == (["0/2", "1/2"], "")


def test_script_without_an_interpreter_line_runs_under_sh(tmp_path):
    script(tmp_path / "job", 'echo "$#:$1"\n')
    assert lines(mpiexec("-n", 2, "./job", "a b", "", cwd=tmp_path)) == ["2:a b"] * 2
