"""Jobs that go well."""

import json
import os
import shutil
import signal
import time

import pytest
from helpers import ACTOR, complaint, hosts_by_rank, kibibytes, lines, lingering_job, needs
from lab import LOCAL, PASSWORDS, PHRASE, SHARED, eventually


def test_a_user_names_no_host_and_types_no_password(trio):
    result = trio[1].run("mpiexec", "-n", 6, ACTOR, "hello")
    assert hosts_by_rank(result) == ["alpha", "alpha", "beta", "beta", "gamma", "gamma"]
    assert result.stdout.count("neighbours=2") == 6
    assert result.stderr == ""
    for host in trio:
        host.await_idle()


def test_host_lists_host_files_and_sections(lab, trio):
    def placed(*flags):
        return "".join(host[0] for host in hosts_by_rank(trio[0].run("mpiexec", *flags, ACTOR, "hello")))

    (lab.shared / "hosts").write_bytes(b"\xef\xbb\xbf# ours\r\ngamma slots=2\r\n\r\nbeta 1\r\n")
    assert placed("-hosts", "beta,gamma:2", "-n", 4) == "bggb"
    assert placed("-hosts", 2, "gamma", 1, "alpha", 2) == "gaa"
    assert placed("-f", "hosts", "-n", 3) == "ggb"
    assert placed("-ppn", 1, "-n", 3) == "abg"
    assert placed("-host", trio[2].address, "-n", 2) == "gg"
    sections = "-n 1 -host gamma hostname : -n 1 -host beta -wdir /srv/local pwd".split()
    assert lines(trio[0].run("mpiexec", *sections)) == [LOCAL, "gamma"]


def test_each_node_gets_the_path_and_the_words_as_typed(pair):
    for host in pair:
        host.path(f"{LOCAL}/which one").write_text(f'#!/bin/sh\necho {host.name} "$1" "$GREETING"\n')
        host.path(f"{LOCAL}/which one").chmod(0o755)
    result = pair[0].run(
        "mpiexec", "-ppn", 1, "-n", 2, "./which one", "$(id); *", cwd=LOCAL, env={"GREETING": "é" * 50000}
    )
    assert lines(result) == [f"{host.name} $(id); * {'é' * 50000}" for host in pair]


def test_a_rank_spawns_on_another_node(pair):
    result = pair[0].run("mpiexec", "-host", "alpha", "-n", 1, ACTOR, "spawn", 2, "beta", ACTOR, "hello")
    assert "spawned" in lines(result)
    assert result.stdout.count("host=beta") == 2


def test_free_slots_are_filled_first_and_users_share_the_lab(trio):
    first = lingering_job(trio[0], ranks=3, user="bob")
    assert hosts_by_rank(trio[2].run("mpiexec", "-n", 3, ACTOR, "hello")) == ["beta", "gamma", "gamma"]
    users = ["alice", "bob"] * 6
    jobs = [trio[i % 3].start("mpiexec", "-n", 6, "whoami", user=user) for i, user in enumerate(users)]
    assert [lines(job.finish()) for job in jobs] == [[user] * 6 for user in users]
    assert first.process.poll() is None


def test_without_a_local_smpd_mpiexec_calls_the_nodes_itself(lab, pair):
    (laptop,) = lab.add_hosts("laptop")
    job = ("-hosts", "laptop,alpha,beta", "-n", 3, ACTOR, "hello")
    assert "no smpd runs on this machine" in complaint(laptop.run("mpiexec", *job))
    assert hosts_by_rank(laptop.run("mpiexec", "-phrase", PHRASE, *job)) == ["laptop", "alpha", "beta"]
    lines(laptop.run("smpd", "-setphrase", input=PHRASE))
    assert hosts_by_rank(laptop.run("mpiexec", *job)) == ["laptop", "alpha", "beta"]


def test_hosts_that_name_this_machine_need_no_manager(lab):
    (alone,) = lab.add_hosts("alone")
    result = alone.run("mpiexec", "-hosts", f"alone,localhost,{alone.address}", "-n", 3, ACTOR, "hello")
    assert hosts_by_rank(result) == ["alone"] * 3
    loaded = alone.run("mpiexec", "-n", 1, "true", env={"LD_DEBUG": "files"}).stderr
    assert "launcher-posix" in loaded
    assert not [name for name in ("auth-password", "libpam", "libsodium") if name in loaded]


def test_the_console_behaves_as_on_one_machine(pair):
    remote = ("mpiexec", "-host", "beta", "-n", 1)
    text = "".join(f"line {number}\n" for number in range(100_000))
    result = pair[0].run(*remote, "sh", "-c", "cat; echo trouble >&2; exit 7", input=text)
    assert result.stdout == text
    assert complaint(result, 7).startswith("trouble\n")
    assert "rank 0 on node beta" in complaint(pair[0].run(*remote, "sh", "-c", "kill -SEGV $$"), 139)
    assert "rank 3 on node beta" in complaint(pair[0].run("mpiexec", "-n", 4, ACTOR, "abort", 3, 42), 42)
    assert "rank 2 on node beta" in complaint(pair[0].run("mpiexec", "-n", 4, ACTOR, "exit", 2, 0))

    asking = pair[0].start(*remote, ACTOR, "prompt")
    assert asking.process.stdout.read(100) == b"Name? "
    asking.process.stdin.write(b"Ada\n")
    assert lines(asking.finish()) == ["Hello, Ada"]

    script = "trap 'echo usr1' USR1; trap 'echo int; exit' INT; echo up; while :; do sleep 1 & wait; done"
    job = pair[0].start(*remote, "sh", "-c", script)
    assert job.read_line() == "up"
    for number, word in ((signal.SIGUSR1, "usr1"), (signal.SIGINT, "int")):
        os.kill(job.pid, number)
        assert job.read_line() == word
    assert job.finish().returncode == 130


def test_a_slow_reader_slows_the_writers_and_loses_nothing(lab):
    pair = lab.add_cluster("alpha", "beta", smpd__link_timeout=2)
    job = pair[0].start("mpiexec", "-l", "-n", 4, "sh", "-c", "seq 300000; touch done")
    first = job.read_line()
    time.sleep(3)
    assert not (lab.shared / "done").exists()
    assert max(kibibytes(pid, "RssAnon") for host in pair for pid in host.processes()) < 16 << 10
    said = [first, *job.finish().stdout.splitlines()]
    for rank in range(4):
        assert [int(line.split()[1]) for line in said if line.startswith(f"[{rank}]")] == list(range(1, 300001))


@needs("tcpdump")
def test_a_capture_holds_neither_password_nor_the_command_line(lab, pair):
    alpha, beta = pair
    (lab.shared / "bob.pwd").write_text(f"bob\n{PASSWORDS['bob']}\n")
    tcpdump = "tcpdump -Z root -i eth0 --immediate-mode -U -w /tmp/capture port 8676 2>&1"
    assert "listening" in beta.start("sh", "-c", tcpdump, user="root").read_line()
    words = ("mpiexec", "-pwdfile", "bob.pwd", "-host", "beta", "-n", 1, "/bin/echo", "confidential-argument")
    assert lines(alpha.run(*words, env={"TOKEN": "confidential-variable"})) == ["confidential-argument"]
    # A last connection, in the clear, shows that the capture is complete and that text in it is found.
    alpha.run("bash", "-c", "echo the-end-marker >/dev/tcp/beta/8676")
    capture = beta.path("/tmp/capture")
    eventually(lambda: b"the-end-marker" in capture.read_bytes(), "the capture was complete")
    assert capture.stat().st_size > 3000
    for secret in (PHRASE, PASSWORDS["bob"], "confidential", "/bin/echo", "alice", SHARED):
        assert secret.encode() not in capture.read_bytes()


def test_users_see_and_end_only_their_own_jobs(trio):
    alpha, beta, gamma = trio

    def listed(host, user):
        return json.loads(host.run("mpictl", "jobs", "--json", user=user).stdout)

    job = lingering_job(alpha)
    (entry,) = listed(alpha, "alice")
    assert (entry["user"], entry["origin"], entry["ranks"], entry["program"]) == ("alice", "alpha", 4, "sh")
    assert entry["id"] in gamma.run("mpictl", "jobs").stdout
    for host in (alpha, gamma):
        assert [seen["id"] for seen in listed(host, "root")] == [entry["id"]]
        assert listed(host, "bob") == []
        assert "no job" in complaint(host.run("mpictl", "kill", entry["id"], user="bob"))
    assert job.process.poll() is None

    lines(gamma.run("mpictl", "kill", entry["id"]))
    assert "mpictl kill, from alice on gamma" in complaint(job.finish(), 143)
    job = lingering_job(alpha)
    os.kill(job.pid, signal.SIGSTOP)
    lines(gamma.run("mpictl", "kill", listed(gamma, "alice")[0]["id"]))
    beta.await_idle()
    job.process.send_signal(signal.SIGCONT)  # nsenter stops along with its child
    assert "mpictl kill" in job.finish().stderr
    job = lingering_job(beta, "-localonly")
    lines(beta.run("mpictl", "kill", listed(beta, "alice")[0]["id"]))
    assert "mpictl kill" in job.finish().stderr
    for host in trio:
        host.await_idle()


@pytest.mark.parametrize("count", [60, pytest.param(1000, marks=pytest.mark.long)])
def test_smpd_holds_no_more_after_many_jobs_than_after_ten(pair, count):
    kinds = """
        mpiexec -n 4 true || exit 9; mpiexec -n 4 false; mpiexec -n 4 ./missing; mpiexec -hosts beta,nowhere -n 2 true
        mpiexec -n 4 sh -c 'kill -9 $PPID; sleep 100'"""

    def holdings():
        managers = [host.pid_of("smpd") for host in pair]
        return [(len(os.listdir(f"/proc/{pid}/fd")), kibibytes(pid, "RssAnon")) for pid in managers]

    def holdings_after(jobs):
        script = f"for round in $(seq {jobs // 5}); do {kinds}; done; exit 0"
        lines(pair[0].run("sh", "-c", script, timeout=1800))
        for host in pair:
            host.await_idle()
        return holdings()

    before, after = holdings_after(10), holdings_after(count - 10)
    print(f"descriptors and KiB after 10 jobs: {before}; after {count}: {after}")
    eventually(lambda: all(now[0] <= early[0] for early, now in zip(before, holdings())), "the last connections closed")
    for (_, early_memory), (_, memory) in zip(before, after):
        assert memory <= early_memory + 128 + count  # the allocator's slack, and the history, which has its own bound


@pytest.mark.long
@pytest.mark.skipif("IMB_MPI1" not in os.environ, reason="IMB_MPI1 does not name Intel's prebuilt benchmark")
def test_the_prebuilt_imb_runs_over_three_hosts(lab, trio):
    shutil.copy(os.environ["IMB_MPI1"], lab.shared / "IMB-MPI1")
    result = trio[0].run("mpiexec", "-n", 6, "./IMB-MPI1", "-npmin", 6, "-iter", 10, "-msglog", 20, timeout=1800)
    assert "# All processes entering MPI_Finalize" in lines(result)
    assert "# #processes = 6" in result.stdout
    assert all("starts 2 ranks here as alice" in host.log() for host in trio)


def test_remote_ranks_write_to_a_terminal_only_if_mpiexec_does(pair):
    job = "mpiexec -hosts alpha,beta sh -c '[ -t 1 ] && echo terminal || echo plain'"
    assert lines(pair[0].run("sh", "-c", job)) == ["plain"] * 2
    assert lines(pair[0].run("script", "-qec", job, "/dev/null")) == ["terminal"] * 2
