"""A job outlives its managers' connections."""

import os
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import ACTOR, Resets, complaint, hosts_by_rank, lines, lingering_job, needs, reset, resume, stranger
from lab import PHRASE, PORT, Background, Host, Lab

MANAGERS = f"( sport = {PORT} or dport = {PORT} )"
DIRECT = ("-phrase", PHRASE)
WAYS = ((), DIRECT)
# Beyond smpd.link_timeout, by which a manager has given up at the latest.
LAST_CALLS = 5


@pytest.fixture(scope="module")
def hosts(shared_lab: Lab) -> list[Host]:
    return shared_lab.add_cluster("alpha", "beta")


@pytest.fixture
def calm_pair(hosts: list[Host]) -> Iterator[list[Host]]:
    yield hosts
    for host in hosts:
        host.await_idle()


def echoing_job(host: Host, node: Host, *flags: str) -> Background:
    job = host.start("mpiexec", *flags, "-host", node.name, "sh", "-c", "echo up; cat; exit 3")
    assert job.read_line() == "up"
    return job


def echo(job: Background, word: str) -> None:
    job.write_line(word)
    assert job.read_line() == word


def end(job: Background) -> None:
    assert "exited with status 3" in complaint(job.finish(), 3)


@pytest.mark.parametrize("flags", WAYS, ids=["through smpd", "direct"])
def test_resets_lose_repeat_and_reorder_nothing_of_the_console(calm_pair: list[Host], flags: tuple[str, ...]) -> None:
    alpha, beta = calm_pair
    job = echoing_job(alpha, beta, *flags)
    with Resets(calm_pair) as resets:
        job.echo_numbers_until(lambda: resets.count >= 60)
        end(job)


def test_jobs_start_and_end_among_resets(calm_pair: list[Host]) -> None:
    alpha, _ = calm_pair
    count = 0
    # Few for each job, since a handshake that is cut may be slowed as a guess at the password is.
    while count < 30:
        with Resets(calm_pair, MANAGERS, most=2) as first:
            assert hosts_by_rank(alpha.run("mpiexec", "-hosts", "alpha,beta", ACTOR, "hello")) == ["alpha", "beta"]
        with Resets(calm_pair, MANAGERS, most=2) as second:
            result = alpha.run("mpiexec", *DIRECT, "-host", "beta", "sh", "-c", "echo once >>runs; cat runs; exit 7")
        assert (result.returncode, result.stdout) == (7, "once\n"), result
        alpha.admin("rm", "runs")
        count += first.count + second.count


def test_signals_arrive_once_among_resets(calm_pair: list[Host]) -> None:
    script = "trap 'echo $((n += 1))' USR1; trap 'echo end; exit 0' USR2; echo up; while :; do sleep 1 & wait; done"
    job = calm_pair[0].start("mpiexec", "-host", "beta", "sh", "-c", script)
    assert job.read_line() == "up"
    mpiexec = job.pid
    with Resets(calm_pair):
        for count in range(1, 30):
            reset(calm_pair[count % 2])
            os.kill(mpiexec, signal.SIGUSR1)
            assert job.read_line() == str(count)
        os.kill(mpiexec, signal.SIGUSR2)
        assert lines(job.finish()) == ["end"]


def test_a_stopped_end_is_waited_for_after_a_reset(lab: Lab) -> None:
    alpha, beta, busy = lab.add_cluster("alpha", "beta", "busy", smpd__link_timeout=1)
    suspended = [echoing_job(alpha, beta, *flags) for flags in WAYS]
    others = [echoing_job(alpha, busy), echoing_job(busy, beta)]
    smpd = busy.pid_of("smpd")
    for pid in (smpd, *(job.pid for job in suspended)):
        os.kill(pid, signal.SIGSTOP)
    for job in suspended + others:
        job.write_line("meanwhile")
    for _ in range(2):
        for host in (alpha, beta):
            assert reset(host)
        time.sleep((1 + LAST_CALLS) / 2)
    os.kill(smpd, signal.SIGCONT)
    for job in suspended + others:
        resume(job)
        assert job.read_line() == "meanwhile"
        end(job)


def test_what_happens_in_an_outage_is_learnt_after_it(lab: Lab) -> None:
    """The timeout is too long to end anything here."""
    alpha, beta, restarted = lab.add_cluster("alpha", "beta", "restarted", smpd__link_timeout=1000)
    survivors = [echoing_job(alpha, beta, *flags) for flags in WAYS]
    killed = [lingering_job(alpha, *flags, "-host", "beta") for flags in WAYS]
    forgotten = [echoing_job(alpha, restarted), lingering_job(restarted, "-host", "beta")]
    for host in (alpha, restarted):
        host.cut()
    for job in killed:
        os.kill(job.pid, signal.SIGKILL)
    restarted.admin("smpd", "-restart")
    for host in lab.hosts:
        reset(host)
    for job in survivors:
        job.write_line("meanwhile")
    for host in (alpha, restarted):
        host.reconnect()

    for job in survivors:
        assert job.read_line() == "meanwhile"
        end(job)
    forgotten[0].process.wait(60)
    assert "node restarted (10.77.0.3:8676) has given the connection up" in complaint(forgotten[0].finish())
    for host in lab.hosts:
        host.await_idle()


def test_managers_go_on_over_another_network(lab: Lab) -> None:
    alpha, beta = lab.add_cluster("alpha", "beta")
    alpha.ip(f"link add second type veth peer name second netns {beta.init}")
    for number, host in enumerate((alpha, beta), 1):
        host.ip("link add docker0 up type bridge", "address add 172.17.0.1/16 dev docker0")
        host.ip(f"address add 10.88.0.{number}/24 dev second", "link set second up")
    jobs = [echoing_job(alpha, beta, *flags) for flags in WAYS]
    beta.cut()
    for job in jobs:
        echo(job, "over the second")
    os.kill(beta.pid_of("smpd"), signal.SIGKILL)
    for job in jobs:
        job.process.wait(60)
        assert "closed the connection" in complaint(job.finish())


@needs("nft")
@pytest.mark.parametrize("verdict", ["drop", "reject with tcp reset"])
def test_a_caller_behind_a_firewall_resumes_and_leaves_no_orphan(lab: Lab, verdict: str) -> None:
    (beta,) = lab.add_cluster("beta", smpd__link_timeout=1000)
    (laptop,) = lab.add_hosts("laptop")
    laptop.firewall(f"tcp flags syn / syn,ack {verdict}")
    job = echoing_job(laptop, beta, *DIRECT)
    for host in (beta, laptop):
        assert reset(host)
        echo(job, host.name)
    os.kill(job.pid, signal.SIGKILL)
    beta.await_idle()


def job_through_a_tap(lab: Lab, mischief: str) -> tuple[Background, Background]:
    alpha, beta = lab.add_cluster("alpha", "beta")
    (tap,) = lab.add_hosts("tap")
    alpha.firewall(f"ip saddr {beta.address} drop")
    tap.firewall(f"ip saddr {beta.address} tcp dport {PORT} drop")
    meddler = stranger(tap, mischief, "beta")
    meddler.read_line()
    return echoing_job(alpha, tap), meddler


@needs("nft")
def test_altered_repeated_reordered_and_cut_records_change_nothing(lab: Lab) -> None:
    job, meddler = job_through_a_tap(lab, "tamper")
    with ThreadPoolExecutor(1) as thread:
        said = thread.submit(meddler.read_line)
        job.echo_numbers_until(said.done)
    assert said.result() == "all were tried"
    end(job)


@needs("nft")
def test_a_recorded_resumption_does_not_work_again(lab: Lab) -> None:
    job, recorder = job_through_a_tap(lab, "replay_resumption")
    assert reset(lab.hosts[0])
    echo(job, "resumed")
    recorder.write_line("replay")
    assert recorder.read_line() == "refused"
    echo(job, "undisturbed")
    end(job)


@pytest.mark.long
def test_a_job_outlives_a_thousand_resets(calm_pair: list[Host]) -> None:
    job = echoing_job(*calm_pair)
    with Resets(calm_pair) as resets:
        job.echo_numbers_until(lambda: resets.count >= 1000)
        end(job)
