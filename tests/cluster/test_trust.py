"""Who may do what, and what strangers at the port achieve."""

import os
import time

import pytest
from helpers import ACTOR, complaint, hosts_by_rank, kibibytes, lines, needs, stranger
from lab import LOCAL, PASSWORDS, PHRASE, PREFIX, SHARED, eventually

ON_BETA = ("-host", "beta", "-n", 1)


def release(host):
    return host.admin("smpd", "-version").split()[-1]


def test_ranks_have_the_users_groups_and_limits_and_nothing_of_the_service(pair):
    alpha, beta = pair
    beta.path("/etc/security/limits.d/lab.conf").write_text("alice - nofile 777\n")
    script = "id -un; id -Gn; ulimit -n; grep -E '^(Uid|CapEff)' /proc/self/status"
    assert lines(alpha.run("mpiexec", *ON_BETA, "sh", "-c", script)) == [
        "777",
        "CapEff:\t0000000000000000",
        "Uid:" + "\t61001" * 4,
        "alice",
        "alice physics",
    ]
    job = alpha.start("mpiexec", *ON_BETA, "sh", "-c", "echo up; exec cat")
    job.read_line()
    folder = f"/proc/{beta.pid_of('tessera-agent')}/fd"
    assert not [name for name in os.listdir(folder) if os.path.isfile(f"{folder}/{name}")]
    assert beta.admin("ss", "-Htanp").count("tessera-") == 0


def test_another_account_needs_its_password_on_every_node(lab, pair):
    alpha, beta = pair
    (lab.shared / "right").write_bytes(f"\ufeffbob\r\n{PASSWORDS['bob']}\r\n".encode())
    as_bob = ("mpiexec", "-pwdfile", "right", "-n", 4, "sh", "-c", "echo $(whoami) $USER $HOME")
    assert lines(alpha.run(*as_bob)) == [f"bob bob {SHARED}/bob"] * 4
    assert "no terminal" in complaint(alpha.run("mpiexec", "-user", "bob", "-n", 4, "whoami"), 2)

    beta.admin("chpasswd", input="bob:changed on beta\n")
    result = alpha.run("mpiexec", "-pwdfile", "right", "-hosts", "alpha,beta", "-n", 2, "whoami")
    assert "node beta (10.77.0.2:8676) rejects the account bob: Authentication failure" in complaint(result)
    assert result.stdout == ""
    assert "Authentication failure" in beta.log()
    assert PASSWORDS["bob"] not in result.stderr + beta.log() + alpha.log()


def test_a_wrong_password_is_tried_once_but_sick_nodes_are_skipped(lab):
    hosts = lab.add_cluster("alpha", "beta", "gamma", "delta", slots=1)
    (lab.shared / "wrong").write_text("bob\nguess\n")
    (lab.shared / "right").write_text(f"bob\n{PASSWORDS['bob']}\n")
    for host in hosts:
        host.path("/etc/pam.d/tessera").write_text("auth required pam_unix.so nodelay\n@include common-account\n")
    for jobs, where in enumerate([("-n", 1), ("-n", 4), ("-hosts", "delta,gamma,beta", "-n", 3)], 1):
        assert "tried on no other node" in complaint(hosts[0].run("mpiexec", "-pwdfile", "wrong", *where, "true"))
        assert sum(host.log().count("this node rejects the account bob") for host in hosts) == jobs

    for host in hosts[:3]:
        host.configure(smpd__allow_users=["alice"])
    assert hosts[0].run("mpiexec", "-pwdfile", "right", "-n", 1, "hostname").stdout == "delta\n"


@needs("script")
def test_logon_asks_at_the_terminal_and_does_not_show_the_password(pair):
    job = pair[0].start("script", "-qec", "mpiexec -logon -host beta -n 1 whoami", "/dev/null")
    for question, answer in ((b"Account: ", "bob"), (b"Password for bob: ", PASSWORDS["bob"]), (b"\nbob\r", "")):
        seen = b""
        while question not in seen:
            more = os.read(job.process.stdout.fileno(), 100)
            assert more, seen
            seen += more
        job.process.stdin.write(answer.encode() + b"\n")
    assert PASSWORDS["bob"].encode() not in seen


def test_the_service_itself_refuses_what_mpiexec_would_never_ask(pair):
    def answer(*words):
        return stranger(pair[0], "ask_locally", release(pair[0]), *words).finish().stdout

    for account in ("bob", "root"):
        assert "needs its password" in answer("start", account)
        assert "needs its password" in answer("start", account, "beta")
    assert "out of turn" in answer("introduce", "bob", "beta")
    assert "only an administrator" in answer("stop")
    assert "out of turn" in answer("stop", "", "beta")


def test_a_vouched_account_must_pass_the_nodes_own_rules(pair):
    alpha, beta = pair

    def whoami(user, **options):
        return alpha.run("mpiexec", *ON_BETA, "whoami", user=user, **options)

    lenient = {"TESSERA_SMPD_ALLOW_ROOT": "true", "TESSERA_SMPD_MIN_UID": "0"}
    assert "smpd.allow_root" in complaint(whoami("root", env=lenient))
    assert "smpd.min_uid" in complaint(whoami("daemon", env=lenient))
    assert lines(alpha.run("mpiexec", "-port", 8676, "-localonly", "-n", 1, "whoami", user="root")) == ["root"]
    beta.configure(smpd__allow_root=True)
    assert lines(whoami("root")) == ["root"]

    beta.configure(smpd__allow_users=["bob"])
    assert "smpd.allow_users" in complaint(whoami("alice"))
    beta.configure(smpd__accounts=["alice=bob"])
    assert lines(whoami("alice")) == ["bob"]
    beta.admin("chage", "--expiredate", 1, "bob")
    assert "rejects the account bob: Your account has expired" in complaint(whoami("bob"))
    beta.admin("sed", "-i", "/^bob:/d", "/etc/passwd")
    assert "no such account" in complaint(whoami("bob"))


def test_a_user_cannot_read_the_password_or_change_the_service(pair):
    alpha = pair[0]
    assert "Permission denied" in complaint(alpha.run("cat", "/etc/tessera/password"))
    assert "Permission denied" in alpha.run("mpiexec", "-n", 4, "cat", "/etc/tessera/password").stderr
    assert PHRASE not in alpha.run("mpictl", "info").stdout + alpha.log() + alpha.admin("ps", "axeww")
    for command in ("-stop", "-shutdown", "-restart", "-remove", "-install"):
        assert "administrator" in complaint(alpha.run("smpd", command))
    assert "Only an administrator" in alpha.run("smpd", "-sethosts", "elsewhere").stderr
    assert "Only an administrator" in alpha.run("smpd", "-setphrase", input="mine").stderr
    assert lines(alpha.run("mpiexec", "-n", 4, "hostname")) == ["alpha", "alpha", "beta", "beta"]


def test_what_a_request_names_is_touched_only_with_the_users_rights(pair):
    alpha, beta = pair
    beta.admin("install", "-d", "-m", 700, f"{LOCAL}/closed")
    beta.admin("install", "/bin/true", f"{LOCAL}/closed/true")
    assert alpha.run("mpiexec", *ON_BETA, f"{LOCAL}/closed/true").returncode != 0
    assert alpha.run("mpiexec", *ON_BETA, "-wdir", f"{LOCAL}/closed", "true").returncode != 0
    assert alpha.run("mpiexec", *ON_BETA, "-outfile-pattern", "/etc/made", "hostname").returncode != 0
    assert not any(host.path("/etc/made").exists() for host in pair)

    plugins = f"{PREFIX}/tests/swapped"
    swapped = ("--mca", "plugin_path", plugins, "--mca", "launcher", "marking", "--mca", "auth", "badge")
    preload = ("-genv", "LD_PRELOAD", f"{plugins}/auth-badge.so")
    alpha.start("mpiexec", *swapped, *preload, *ON_BETA, "sh", "-c", "echo up; exec cat").read_line()
    privileged = [alpha.pid_of("smpd"), beta.pid_of("smpd"), beta.pid_of("tessera-logon")]
    for pid in privileged:
        with open(f"/proc/{pid}/maps") as maps:
            assert "swapped" not in maps.read()


def test_mpiexec_says_nothing_to_another_users_endpoint(lab):
    alpha, _ = lab.add_hosts("alpha", "beta")
    (lab.shared / "pwd").write_text("alice\nsecret\n")
    squatter = stranger(alpha, "squat", user="bob")
    squatter.read_line()
    assert lines(alpha.run("mpiexec", "-n", 1, "hostname")) == ["alpha"]
    assert "belongs to bob" in complaint(alpha.run("mpiexec", "-pwdfile", "pwd", *ON_BETA, "hostname"))
    assert lines(squatter.finish()) == []


def test_a_personal_manager_serves_its_user_alone(lab):
    alpha, beta = lab.add_hosts("alpha", "beta")
    lines(alpha.run("smpd", "-setphrase", input=PHRASE))
    for host in (alpha, beta):
        lines(host.run("smpd", "-start"))
    lines(alpha.run("smpd", "-sethosts", "alpha:1", "beta:1"))
    assert hosts_by_rank(alpha.run("mpiexec", "-n", 2, ACTOR, "hello")) == ["alpha", "beta"]
    assert "belongs to alice" in complaint(alpha.run("mpiexec", *ON_BETA, "whoami", user="bob"))
    assert "serves only alice" in complaint(alpha.run("mpiexec", "-phrase", PHRASE, *ON_BETA, "whoami", user="bob"))
    assert "belongs to alice" in complaint(alpha.run("smpd", "-stop", user="bob"))
    assert (
        stranger(alpha, "ask_locally", release(alpha), "start", "alice", "beta", user="bob").finish().stdout.strip()
        == ""
    )
    lines(beta.run("smpd", "-shutdown"))
    eventually(lambda: not beta.processes(), "the manager was gone")


def test_strangers_neither_stop_honest_jobs_nor_swell_smpd(lab, pair):
    alpha, beta = pair
    (tap,) = lab.add_hosts("tap")
    replayer = stranger(tap, "record_and_replay", "beta")
    replayer.read_line()
    lines(alpha.run("smpd", "-status", "tap"))
    lines(replayer.finish())
    # From the very address that the honest jobs come from.
    noise = stranger(alpha, "garbage", "beta", release(beta))
    stranger(alpha, "idle", "beta", 1000).read_line()
    for _ in range(3):
        assert lines(alpha.run("mpiexec", *ON_BETA, "hostname")) == ["beta"]
    lines(noise.finish())
    print("smpd's peak:", kibibytes(beta.pid_of("smpd"), "VmHWM"), "KiB")
    assert kibibytes(beta.pid_of("smpd"), "VmHWM") < 64 << 10
    assert len(beta.log().splitlines()) < 20


def test_a_silent_connection_is_dropped(lab):
    (alpha,) = lab.add_cluster("alpha", smpd__connect_timeout=2)
    lines(stranger(alpha, "silent", "alpha").finish())


@pytest.mark.parametrize("guesser", ["caller", "answerer"])
def test_wrong_passwords_are_slowed_and_logged_even_if_tried_at_once(lab, pair, guesser):
    alpha, beta = pair
    (other,) = lab.add_hosts("other")
    other.install_smpd("a guess")
    guess = (other, "smpd", "-phrase", "a guess", "-status", "alpha")
    host, *words = guess if guesser == "caller" else (alpha, "smpd", "-status", "other")
    started = time.monotonic()
    attempts = [host.start(*words) for _ in range(5)]
    assert lines(beta.run("mpiexec", "-host", "alpha", "-n", 1, "hostname")) == ["alpha"]
    for attempt in attempts:
        assert "has another password" in complaint(attempt.finish())
    assert time.monotonic() - started > 0.125 + 0.25 + 0.5 + 1
    assert sum(other.address in line and "another password" in line for line in alpha.log().splitlines()) == 5


def test_failed_logons_are_slowed_even_where_pam_does_not(lab):
    (alpha,) = lab.add_cluster("alpha")
    alpha.path("/etc/pam.d/tessera").write_text("auth required pam_unix.so nodelay\n")
    (lab.shared / "wrong").write_text("bob\nguess\n")
    started = time.monotonic()
    for attempt in [alpha.start("mpiexec", "-pwdfile", "wrong", "-localonly", "-n", 1, "true") for _ in range(5)]:
        assert "Authentication failure" in complaint(attempt.finish())
    assert time.monotonic() - started > 0.125 + 0.25 + 0.5 + 1
