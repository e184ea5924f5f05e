"""Users who share a lab: slots, the queue, sick and drained nodes, caps, and what each may see."""

import os
import signal
from collections import Counter

import pytest
from helpers import ACTOR, complaint, hosts_by_rank, lines, lingering_job, listing, resume
from lab import LOCAL, SHARED, eventually

# Each rank says where it runs, and the job lasts until its input ends.
HOLD = ("-stdin", "all", "sh", "-c", "hostname; exec cat")


def loads(host):
    return {node["name"]: node["load"] for node in listing(host, "nodes", "bob")}


def await_waiting(host, count):
    def waiting():
        return [job for job in listing(host, "jobs") if job["state"] == "waiting" and "ready" not in job["waiting_for"]]

    eventually(lambda: len(waiting()) == count, f"{count} jobs waited")
    return waiting()


def holding(host, ranks, *flags, user="alice"):
    job = host.start("mpiexec", *flags, "-n", ranks, *HOLD, user=user)
    job.hosts = sorted(job.read_line() for _ in range(ranks))
    return job


def finish(job):
    result = job.finish()
    assert result.returncode == 0, result.stderr
    return result


def test_jobs_that_start_together_from_any_nodes_get_slots_of_their_own(trio):
    jobs = [host.start("mpiexec", "-n", 1, *HOLD) for host in trio * 2]
    assert Counter(job.read_line() for job in jobs) == {"alpha": 2, "beta": 2, "gamma": 2}
    more = [holding(host, 2) for host in trio]
    assert loads(trio[0]) == {"alpha": 4, "beta": 4, "gamma": 4}
    assert all(finish(job).stderr == "" for job in jobs)
    assert all("the lab is full" in finish(job).stderr for job in more)
    assert loads(trio[0]) == {"alpha": 0, "beta": 0, "gamma": 0}


def test_a_local_job_is_counted_listed_and_ended_from_elsewhere_also_after_a_restart(trio):
    alpha, beta, _ = trio
    job = lingering_job(alpha, "-localonly", ranks=2, user="bob")
    alpha.admin("smpd", "-restart")
    eventually(lambda: loads(beta)["alpha"] == 2, "the job was counted again")
    assert lines(beta.run("mpiexec", "-n", 4, "hostname")) == ["beta", "beta", "gamma", "gamma"]
    (listed,) = listing(beta, "jobs")
    assert (listed["user"], listed["nodes"]) == ("bob", [{"name": "alpha", "ranks": 2}])
    assert [past["user"] for past in listing(beta, "history")] == ["alice"]
    assert "no job" in complaint(beta.run("mpictl", "kill", listed["id"]))
    beta.admin("mpictl", "kill", listed["id"])
    assert "mpictl kill, from root on beta" in complaint(job.finish(), 143)
    assert [past["status"] for past in listing(beta, "history", "bob")] == [143]


def test_two_names_of_one_machine_are_one_node(pair):
    alpha, beta = pair
    alpha.configure(nodes=["beta:2", f"{beta.address}:2", "alpha:2", "localhost:2"])
    assert hosts_by_rank(alpha.run("mpiexec", "-n", 4, ACTOR, "hello")) == ["beta", "beta", "alpha", "alpha"]
    assert list(loads(alpha)) == ["beta", "alpha"]
    local_size = ("sh", "-c", "echo $MPI_LOCALNRANKS")
    assert lines(alpha.run("mpiexec", "-wait", "-hosts", f"beta,{beta.address}", *local_size)) == ["2", "2"]


def test_slots_are_released_however_a_job_ends(pair):
    alpha, beta = pair
    for victim in (lambda job: job.pid, lambda _: beta.pid_of("tessera-agent"), lambda _: alpha.pid_of("smpd")):
        job = lingering_job(alpha)
        assert loads(beta) == {"alpha": 2, "beta": 2}
        os.kill(victim(job), signal.SIGKILL)
        job.finish()
        eventually(lambda: loads(beta) == {"alpha": 0, "beta": 0}, "the slots were free")
    alpha.admin("smpd", "-start")
    assert [past["status"] for past in listing(alpha, "history")].count(None) == 2


@pytest.mark.parametrize("flags", [(), ("-localonly",)])
def test_a_suspended_job_is_ended_by_kill_and_by_its_time_cap(pair, flags):
    alpha, beta = pair
    for cap in (0, 2):
        alpha.configure(smpd__max_time=cap)
        job = alpha.start("mpiexec", *flags, "-n", 4, "sleep", 1000)
        eventually(lambda: [listed["state"] for listed in listing(beta, "jobs")] == ["running"], "it ran")
        os.kill(job.pid, signal.SIGSTOP)
        if not cap:
            beta.admin("mpictl", "kill", listing(beta, "jobs")[0]["id"])
        eventually(lambda: not any(loads(beta).values()) and not listing(beta, "jobs"), "it had ended")
        job.process.send_signal(signal.SIGCONT)  # nsenter stops along with its child
        assert job.finish().returncode == (124 if cap else 143)


def test_a_waiting_job_follows_the_node_list(trio):
    alpha = trio[0]
    alpha.admin("mpictl", "drain", "alpha")
    job = alpha.start("mpiexec", "-wait", "-n", 5, "hostname")
    await_waiting(alpha, 1)
    alpha.admin("smpd", "-sethosts", "alpha:2", "beta:5")
    assert lines(job.finish()) == ["beta"] * 5


def test_a_job_that_waits_for_the_rank_that_started_it_holds_nobody_up(pair):
    alpha, beta = pair
    job = alpha.start("mpiexec", "-n", 1, "mpiexec", "-wait", "-n", 4, "true")
    await_waiting(alpha, 1)
    assert len(lines(beta.run("mpiexec", "-wait", "-n", 3, "hostname", user="bob"))) == 3
    os.kill(job.pid, signal.SIGTERM)
    job.finish()


def test_waiting_jobs_start_oldest_first_and_a_small_one_does_not_overtake(pair):
    alpha, beta = pair
    first = holding(alpha, 3)
    waiting = []
    for host, ranks in ((beta, 4), (alpha, 1), (beta, 4)):
        waiting.append(host.start("mpiexec", "-wait", "-timeout", 50, "-n", ranks, *HOLD, user="bob"))
        listed = await_waiting(alpha, len(waiting))
        eventually(lambda: {node["waiting"] for node in listing(alpha, "nodes")} == {len(waiting)}, "it had queued")
    assert loads(alpha) == {"alpha": 2, "beta": 1}
    assert "1 slot, with 1 of 4 free and 1 job ahead of it" in [job["waiting_for"] for job in listed]
    finish(first)
    for job, ranks in zip(waiting, (4, 1, 4), strict=True):
        job.read_line()
        assert sum(loads(alpha).values()) == ranks
        assert "is waiting for" in finish(job).stderr


def test_a_waiting_job_does_not_crowd_onto_the_one_idle_node(pair):
    alpha, _ = pair
    first = holding(alpha, 2, "-hosts", "beta:2")
    second = alpha.start("mpiexec", "-wait", "-n", 3, "hostname")
    await_waiting(alpha, 1)
    finish(first)
    assert lines(second.finish()) == ["alpha", "alpha", "beta"]


def test_a_node_can_make_all_jobs_wait_but_not_those_that_a_rank_starts(lab):
    alpha, _ = lab.add_cluster("alpha", "beta", smpd__when_full="wait")
    inner = alpha.run("mpiexec", "-n", 4, "sh", "-c", "mpiexec -localonly -n 1 echo inner")
    assert lines(inner) == ["inner"] * 4
    first = holding(alpha, 2)
    second = alpha.start("mpiexec", "-localonly", "-n", 1, "hostname")
    (listed,) = await_waiting(alpha, 1)
    assert "is waiting for 1 slot on alpha" in alpha.run("mpictl", "why", listed["id"]).stdout
    finish(first)
    assert finish(second).stdout == "alpha\n"
    assert "needs 5 slots, and its nodes have room for 4" in complaint(alpha.run("mpiexec", "-n", 5, "true"))
    assert len(lines(alpha.run("mpiexec", "-oversubscribe", "-n", 5, "hostname"))) == 5


def test_a_waiting_job_hears_of_a_slip_at_once_and_can_be_killed(pair):
    alpha, beta = pair
    first = holding(alpha, 4)
    assert "nodes alpha, beta" in complaint(alpha.run("mpiexec", "-wait", "./typo"), 127)
    assert "./typo" in complaint(alpha.run("mpiexec", "-wait", "true", ":", "-host", "beta", "./typo"), 127)
    job = alpha.start("mpiexec", "-wait", "hostname")
    (listed,) = await_waiting(beta, 1)
    assert beta.run("mpictl", "kill", listed["id"]).returncode == 0
    assert job.finish().returncode == 143
    finish(first)


def test_a_waiting_job_outlasts_restarts_and_a_suspended_one_holds_nobody_up(pair):
    alpha, beta = pair
    beta.admin("mpictl", "drain", "alpha", "beta")
    suspended = alpha.start("mpiexec", "-wait", "-n", 4, "hostname")
    await_waiting(alpha, 1)
    for host in pair:
        os.kill(host.pid_of("smpd"), signal.SIGKILL)
        eventually(lambda host=host: "smpd" not in host.processes().values(), "smpd had died")
        host.admin("smpd", "-start")
    await_waiting(beta, 1)
    os.kill(suspended.pid, signal.SIGSTOP)
    beta.admin("mpictl", "resume", "alpha,beta")
    assert len(lines(beta.run("mpiexec", "-wait", "-n", 4, "hostname"))) == 4
    resume(suspended)
    assert len(lines(suspended.finish())) == 4


def test_a_drained_node_finishes_its_jobs_takes_no_more_and_stays_so(pair):
    alpha, beta = pair
    running = holding(alpha, 4)
    assert "only an administrator" in complaint(alpha.run("mpictl", "drain", "beta"))
    alpha.admin("mpictl", "drain", "beta", "--reason", "new fan")
    assert [node["state"] for node in listing(alpha, "nodes")] == ["full", "draining"]
    finish(running)
    beta.admin("smpd", "-restart")
    assert (listing(alpha, "nodes")[1]["state"], listing(alpha, "nodes")[1]["reason"]) == ("drained", "new fan")

    result = alpha.run("mpiexec", "-n", 2, "hostname")
    assert (lines(result), result.stderr) == (["alpha"] * 2, "mpiexec: warning: skipping beta (is drained: new fan).\n")
    assert "is drained: new fan" in complaint(alpha.run("mpiexec", "-hosts", "beta", "true"))
    assert lines(beta.run("mpiexec", "-wait", "-localonly", "hostname")) == ["beta"]
    large = alpha.start("mpiexec", "-wait", "-n", 4, "hostname")
    assert "beta (is drained" in await_waiting(alpha, 1)[0]["waiting_for"]
    assert lines(alpha.run("mpiexec", "-wait", "hostname", user="bob")) == ["alpha"]
    alpha.admin("mpictl", "resume", "beta")
    assert len(lines(large.finish())) == 4


def test_all_sick_nodes_are_skipped_with_one_line(lab):
    hosts = lab.add_cluster(*(f"pc{number}" for number in range(1, 8)), slots=1, smpd__skip_timeout=1)
    origin, closed, also_closed, bare, rotated, off, good = hosts
    for host in (closed, also_closed):
        host.path("/etc/nologin").write_text("Being repaired\n")
    for host in (origin, closed, also_closed, good):
        host.path(f"{LOCAL}/work").mkdir()
    rotated.admin("smpd", "-setphrase", input="another\n")
    off.cut()
    for flags in ((), ("-wait",)):
        result = origin.run("mpiexec", *flags, "-n", 2, "hostname", cwd=f"{LOCAL}/work")
        assert lines(result) == ["pc1", "pc7"]
        (line,) = result.stderr.splitlines()
        assert all(
            part in line for part in ("pc[2-3] (rejects", f"{bare.name} (", "pc5 (has another password)", "pc6 (")
        )

    off.reconnect()
    eventually(lambda: listing(origin, "nodes")[5]["state"] == "idle", "the node was back")


def test_a_node_with_another_password_is_asked_by_one_job_and_not_by_all(pair):
    alpha, beta = pair
    beta.admin("smpd", "-setphrase", input="another\n")
    jobs = [alpha.start("mpiexec", "true") for _ in range(12)]
    assert all("beta (has another password)" in finish(job).stderr for job in jobs)
    assert beta.log().count("password") < 12


def test_a_job_that_runs_here_because_smpd_is_down_says_so(pair):
    alpha, _ = pair
    alpha.admin("smpd", "-stop")
    result = alpha.run("mpiexec", "-n", 3, "hostname")
    assert lines(result) == ["alpha"] * 3
    assert "no smpd runs" in result.stderr
    assert "no smpd runs" in complaint(alpha.run("mpiexec", "-wait", "-n", 3, "hostname"))
    assert "cannot be asked" in complaint(alpha.run("mpictl", "nodes"))


def test_users_see_each_others_load_and_only_their_own_commands(pair):
    alpha, beta = pair
    job = alpha.start("mpiexec", "-n", 3, "sh", "-c", "echo up; cat; exit $((PMI_RANK == 0 ? 7 : 0))", "a secret")
    job.read_line()
    assert listing(beta, "nodes", "bob")[0]["users"] == [{"name": "alice", "ranks": 2}]
    assert listing(beta, "jobs", "bob") == []
    assert "alpha,beta" in beta.run("mpictl", "jobs").stdout
    job.finish()
    assert listing(beta, "history", "bob") == []
    (past,) = listing(beta, "history", "alice")
    assert past["command"].endswith('"a secret"')
    assert (past["status"], past["ranks"], [node["ranks"] for node in past["nodes"]]) == (7, 3, [2, 1])
    assert "rank 0" in beta.run("mpictl", "history").stdout
    assert beta.run("grep", "-r", "secret", "/var/lib/tessera", user="bob").stdout == ""

    alpha.admin("smpd", "-stop")
    beta.admin("smpd", "-restart")
    assert [(kept["id"], kept["status"]) for kept in listing(beta, "history")] == [(past["id"], 7)]


def test_a_full_disk_stops_the_history_and_not_the_jobs(pair):
    alpha, _ = pair
    alpha.admin("sh", "-c", "mount -o remount,size=64k /var/lib; ! cat /dev/zero >/var/lib/filler")
    assert len(lines(alpha.run("mpiexec", "-n", 4, "hostname"))) == 4
    assert "history is not stored" in alpha.log()
    assert "only until its smpd is restarted" in complaint(alpha.run("mpictl", "drain", "alpha", user="root"))
    alpha.admin("rm", "/var/lib/filler")
    alpha.run("mpiexec", "-localonly", "echo", "later")
    alpha.admin("smpd", "-restart")
    assert "echo later" in [past["command"] for past in listing(alpha, "history")]


def test_a_users_ranks_are_capped_across_the_lab(lab):
    alpha, beta, gamma = lab.add_cluster("alpha", "beta", "gamma", smpd__max_ranks=3)
    assert "may run 3 ranks" in complaint(alpha.run("mpiexec", "-wait", "-n", 4, "true"))
    first = holding(alpha, 2)
    assert "your other jobs have 2 ranks" in complaint(beta.run("mpiexec", "-hosts", "gamma:2", "true"))
    assert "your other jobs have 2 ranks" in complaint(beta.run("mpiexec", "-localonly", "-n", 2, "true"))
    second = gamma.start("mpiexec", "-wait", "-n", 2, "hostname")
    await_waiting(alpha, 1)
    assert len(lines(beta.run("mpiexec", "-wait", "-n", 3, "hostname", user="bob"))) == 3
    finish(first)
    assert len(lines(second.finish())) == 2
    beta.configure(smpd__max_ranks=1)
    assert "at most 1 ranks" in complaint(alpha.run("mpiexec", "-hosts", "beta:2", "true"))


def test_a_jobs_time_is_capped_by_any_of_its_nodes(pair):
    alpha, beta = pair
    beta.configure(smpd__max_time=1)
    assert "smpd.max_time" in complaint(alpha.run("mpiexec", "-n", 4, "sleep", 1000), 124)


@pytest.mark.long
def test_a_node_ends_an_overdue_job_whose_mpiexec_does_not(pair):
    alpha, beta = pair
    beta.configure(smpd__max_time=3)
    job = lingering_job(alpha, "-hosts", "beta", ranks=1)
    os.kill(job.pid, signal.SIGSTOP)
    beta.await_idle()
    assert "smpd.max_time" in listing(beta, "history")[0]["outcome"]


@pytest.mark.long
def test_a_queue_longer_than_a_manager_has_connections_for(lab):
    hosts = lab.add_cluster(*(f"pc{number}" for number in range(12)), slots=1)
    first = holding(hosts[0], 12)
    script = f"for i in $(seq 250); do mpiexec -detach -wait sh -c 'echo $0 >>{SHARED}/alice/ran' $i || exit; done"
    assert len(lines(hosts[0].run("sh", "-c", script, timeout=600))) == 250
    finish(first)
    for left in range(200, -1, -50):
        eventually(lambda left=left: len(listing(hosts[0], "jobs")) <= left, "the queue had moved")
    order = [int(line) for line in (lab.shared / "alice/ran").read_text().split()]
    assert sorted(order) == list(range(1, 251))
    assert all(abs(number - place) <= 12 for place, number in enumerate(order, 1))
