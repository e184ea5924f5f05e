"""What keeps a node closed when its admin slips, and what a job takes along to it."""

import os

import pytest
from helpers import ACTOR, complaint, hosts_by_rank, lines, needs
from lab import LOCAL, PHRASE, PREFIX, SETTINGS, eventually

ON_BETA = ("mpiexec", "-host", "beta", "-n", 1)
ONLY_BOB = "smpd:\n  allow_users: [bob]\ntcp: {ports: 50000-50010}\n"


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ("sed -i s/allow_users/allowed_users/ $F", 'no setting "smpd.allowed_users"'),
        ("sed -i s/smpd/smdp/ $F", 'no setting "smdp.allow_users"'),
        ("sed -i 's/^  //' $F", 'no setting "allow_users"'),
        ("sed -i 's/.bob./{bob}/' $F", "smpd.allow_users takes a value"),
        ("sed -i 's/bob./bob/' $F", "is never closed"),
        ("echo 'smpd.min_uid: many' >$F", "must be a whole number"),
        ("echo 'smpd.accounts: [alice]' >$F", "THERE=HERE"),
        ("echo 'launcher: posxi' >$F", 'no launcher "posxi"'),
        (": >$F", "emptied"),
        ("rm $F", "No such file"),
        ("rm $F; mkdir $F", "Is a directory"),
    ],
)
def test_the_last_good_rules_hold_while_the_settings_have_a_mistake(pair, slip, cause):
    alpha, beta = pair
    beta.path(SETTINGS).write_text(ONLY_BOB)
    assert "smpd.allow_users" in complaint(alpha.run(*ON_BETA, "true"))
    beta.admin("sh", "-ec", slip, env={"F": SETTINGS})

    assert "not in that node's smpd.allow_users" in complaint(alpha.run(*ON_BETA, "true"))
    assert hosts_by_rank(alpha.run("mpiexec", "-hosts", "alpha,beta", ACTOR, "hello", user="bob")) == ["alpha", "beta"]
    assert "50000-50010" in alpha.run(*ON_BETA, "mpictl", "info", user="bob").stdout
    (logged,) = (line for line in beta.log().splitlines() if cause in line)
    assert "last good settings" in logged
    for host in pair:
        checked = host.run("mpictl", "check", user="bob")
        said = checked.stdout + checked.stderr
        assert checked.returncode != 0 and "last good" in said
        assert cause in said or host is beta

    beta.admin("sh", "-ec", f"rm -rf {SETTINGS}; echo 'smpd.allow_users: alice' >{SETTINGS}")
    assert lines(alpha.run(*ON_BETA, "whoami")) == ["alice"]
    assert "good again" in beta.log()


def test_a_mistake_is_logged_before_any_job_comes_and_starts_no_manager(pair):
    beta = pair[1]
    beta.path(SETTINGS).write_text("smpd.accounts: [alice]\n")
    eventually(lambda: "THERE=HERE" in beta.log(), "the mistake was logged")
    running = beta.pid_of("smpd")
    assert "THERE=HERE" in complaint(beta.run("smpd", "-restart", user="root"), 2)
    assert beta.pid_of("smpd") == running
    beta.admin("smpd", "-stop")
    for command in ("-start", "-d", "-service"):
        assert "THERE=HERE" in complaint(beta.run("smpd", command, user="root"), 2)
    beta.path(SETTINGS).unlink()
    assert "No such file" in complaint(beta.run("smpd", "-service", user="root"), 2)


@pytest.mark.parametrize(
    ("opening", "named"),
    [
        ("chown alice bin/smpd", "t/bin/smpd belongs to user 61001"),
        ("chmod o+w libexec/tessera-logon", "tessera-logon is writable by everybody"),
        ("chmod g+w lib/tessera/auth-password.so", "auth-password.so is writable by its group"),
        ("chmod 1777 lib/tessera", "lib/tessera is writable by everybody"),
        ("touch lib/libmpi.so.12; chown bob lib/libmpi.so.12", "libmpi.so.12 belongs to user 61002"),
        ("chown alice etc/mpich.yaml", "mpich.yaml belongs to"),
        ("chown alice ..", f"{LOCAL}/above belongs to"),
        ("chmod 777 ..", f"{LOCAL}/above is writable"),
        ("echo 'plugin_path: /tmp/absent' >etc/mpich.yaml", "/tmp is writable"),
        ("mv etc/mpich.yaml ~alice; ln -s ~alice/mpich.yaml etc", "shared/alice belongs to"),
    ],
)
def test_no_service_is_installed_from_what_others_can_change(lab, opening, named):
    (alpha,) = lab.add_hosts("alpha")
    copy = f"{LOCAL}/above/t"
    parts = "bin/smpd libexec/tessera-logon lib/tessera/auth-password.so lib/tessera/launcher-posix.so etc"
    alpha.admin("sh", "-ec", f"mkdir -p {copy}; cp -r --parents {parts} {copy}", cwd=PREFIX)
    alpha.admin(f"{copy}/bin/smpd", "-install", input=PHRASE)
    alpha.admin(f"{copy}/bin/smpd", "-remove")
    alpha.admin("sh", "-ec", opening, cwd=copy)
    assert named in complaint(alpha.run(f"{copy}/bin/smpd", "-install", input=PHRASE, user="root"))
    assert not alpha.path("/etc/pam.d/tessera").exists()
    assert not alpha.admin("ss", "-Hltn")


def test_ranks_keep_the_umask_and_the_stack_limit_as_far_as_the_node_allows(pair):
    alpha, beta = pair

    def limits(stack):
        job = "mpiexec -hosts alpha,beta sh -c 'echo $MPI_NODE_NAME $(umask) $(ulimit -Ss)'"
        return lines(alpha.run("sh", "-ec", f"umask 077; ulimit -Ss {stack}; {job}"))

    assert limits("unlimited") == ["alpha 0077 unlimited", "beta 0077 unlimited"]
    beta.path("/etc/security/limits.d/lab.conf").write_text("alice hard stack 20000\n")
    assert limits(65536) == ["alpha 0077 65536", "beta 0077 20000"]


@needs("keyctl")
@pytest.mark.parametrize("pam_helps", [True, False])
def test_users_share_no_keyring_with_each_other_or_the_service(lab, pam_helps):
    alpha, beta = lab.add_cluster("alpha", "beta")
    if alpha.run("keyctl", "session", "-", "true").returncode != 0:
        pytest.skip("this system allows no keyrings")
    if not pam_helps:
        beta.admin("sed", "-i", "/keyinit/d; /loginuid/d", "/etc/pam.d/tessera")
    beta.admin("keyctl", "session", "-", "sh", "-ec", "keyctl add user roots secret @s; smpd -restart")
    script = "keyctl add user alices secret @s >/dev/null; keyctl print %user:alices; exec cat"
    holder = alpha.start(*ON_BETA, "sh", "-ec", script)
    assert holder.read_line() == "secret"
    shown = "".join(lines(alpha.run(*ON_BETA, "keyctl", "show", "@s", user="bob")))
    assert "_uid.61002" in shown and "alices" not in shown and "roots" not in shown
    if (
        os.path.exists("/proc/self/loginuid")
        and beta.run("sh", "-c", "printf 1 >/proc/self/loginuid", user="root").returncode == 0
    ):
        assert lines(alpha.run(*ON_BETA, "cat", "/proc/self/loginuid")) == ["61001"]
