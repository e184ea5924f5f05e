"""smpd's commands."""

import os
import shutil
import signal

import pytest
from helpers import complaint, lines, needs
from lab import LOCAL, PHRASE, PREFIX, SETTINGS, eventually

PASSWORD_FILE = "/etc/tessera/password"
UNIT = "/etc/systemd/system/tessera-smpd.service"
NEEDRESTART = "/etc/needrestart/conf.d/tessera.conf"


@pytest.fixture
def alpha(lab):
    return lab.add_hosts("alpha")[0]


def test_there_is_no_default_password(alpha):
    for command in ("-d", "-start", "-install"):
        assert "smpd -setphrase" in complaint(alpha.run("smpd", command, user="root"))
    assert "empty" in complaint(alpha.run("smpd", "-setphrase", user="root", input=" \n"))
    assert "no smpd runs" in complaint(alpha.run("smpd", "-status"))
    assert not alpha.processes()


def test_bad_command_lines_are_explained(alpha):
    for words, cause in {
        "": "Usage",
        "-stat": "Did you mean",
        "-start -stop": "only one",
        "-d -port 70000": "65535",
        "-d -port": "port",
        "-install -phrase two secretwords": "a word too many",
        "-sethosts beta:many": "must be a number",
    }.items():
        said = complaint(alpha.run("smpd", *words.split()), 2)
        assert cause in said and "secretwords" not in said


def test_without_systemd_the_service_is_a_daemon(alpha):
    alpha.admin("smpd", "-install", "-phrase", PHRASE)
    assert alpha.path("/etc/pam.d/tessera").exists()
    assert PHRASE not in alpha.admin("ps", "axeww")
    assert "already runs" in alpha.admin("smpd", "-start")
    assert "cannot listen on port 8676" in complaint(alpha.run("smpd", "-d", user="root"))
    alpha.admin("smpd", "-restart")
    assert "shares our password" in alpha.run("smpd", "--status").stdout
    assert alpha.log().count("listens on port 8676") == 2
    alpha.admin("smpd", "-remove")
    assert not alpha.path("/etc/pam.d/tessera").exists()
    assert "was not running" in alpha.admin("smpd", "-stop")


def test_in_the_foreground_it_logs_to_stderr_until_interrupted(alpha):
    manager = alpha.start("smpd", "-d", "-port", 9000, "-phrase", PHRASE)
    eventually(lambda: alpha.run("smpd", "-status", "-port", 9000).returncode == 0, "the manager answered")
    assert lines(alpha.run("mpiexec", "-port", 9000, "-n", 1, "whoami")) == ["alice"]
    os.kill(manager.pid, signal.SIGINT)
    assert "starts 1 ranks here as alice" in complaint(manager.finish(), 0)


def test_the_services_own_settings_file_is_its_ranks_too_if_they_can_read_it(lab, alpha):
    (beta,) = lab.add_hosts("beta")
    named = f"{LOCAL}/node.yaml"
    beta.path(named).write_text("tcp: {ports: 50000-50010}\n")
    beta.admin("smpd", "-start", "-phrase", PHRASE, cwd=LOCAL, env={"TESSERA_CONFIG": "node.yaml"})
    job = ("mpiexec", "-phrase", PHRASE, "-host", "beta", "-n", 1, "sh", "-c", "echo [$TESSERA_CONFIG]")
    assert lines(alpha.run(*job)) == [f"[{named}]"]
    beta.path(named).chmod(0o640)
    assert lines(alpha.run(*job)) == ["[]"]


@needs("systemd-analyze")
def test_under_systemd_the_service_is_a_unit(alpha):
    # No systemd can boot in here, so this stands in for it.
    alpha.path("/run/systemd/system").mkdir(parents=True)
    alpha.path(f"{LOCAL}/systemctl").write_text(f"""#!/bin/sh
        echo "$1" >>{LOCAL}/calls
        [ "$1" != start ] || eval "setsid -f $(sed -n 's/^ExecStart=//p' {UNIT})" >/dev/null 2>&1""")
    alpha.path(f"{LOCAL}/systemctl").chmod(0o755)
    env = {"PATH": f"{LOCAL}:{PREFIX}/bin:/usr/bin:/bin"}
    alpha.admin("smpd", "-install", input=PHRASE, env=env)
    assert f'ExecStart="{PREFIX}/bin/smpd" "-service"\n' in alpha.path(UNIT).read_text()
    assert "tessera" not in complaint(alpha.run("systemd-analyze", "verify", UNIT, user="root"), 0)
    lines(alpha.run("smpd", "-status"))
    # needrestart runs its settings as Perl, and matches each unit's name against these keys.
    verdict = (
        'do $ARGV[0]; %r = %{$nrconf{override_rc}}; print $r{$_} for grep { "tessera-smpd.service" =~ $_ } keys %r'
    )
    assert alpha.admin("perl", "-e", verdict, NEEDRESTART) == "0"
    alpha.admin("smpd", "-remove", env=env)
    assert not alpha.path(UNIT).exists() and not alpha.path(NEEDRESTART).exists()
    calls = alpha.path(f"{LOCAL}/calls").read_text().split()
    assert calls == ["daemon-reload", "enable", "start", "stop", "disable", "daemon-reload"]


def test_sethosts_replaces_the_file_whole_and_needs_no_restart(lab, pair):
    alpha = pair[0]
    settings = alpha.path(SETTINGS)
    shutil.copy(lab.prefix / "etc/mpich.yaml", settings)
    settings.chmod(0o664)
    shipped = settings.read_text()
    with settings.open() as reader:
        alpha.admin("smpd", "-sethosts", "beta:3", "alpha")
        assert reader.read() == shipped
    assert settings.read_text() == shipped.replace("nodes: []", "nodes:\n  - {host: beta, slots: 3}\n  - alpha")
    assert settings.stat().st_mode & 0o777 == 0o664
    assert alpha.run("smpd", "-hosts").stdout == "beta:3\nalpha\n"
    assert lines(alpha.run("mpiexec", "-n", 3, "hostname")) == ["beta"] * 3
    alpha.admin("smpd", "-sethosts")
    assert settings.read_text() == shipped


def test_setphrase_keeps_comments_and_needs_no_restart(pair):
    alpha, beta = pair
    stored = beta.path(PASSWORD_FILE)
    stored.write_bytes(f"\ufeff# changed each term\r\n\r\n {PHRASE} \r\n".encode())
    lines(alpha.run("smpd", "-status", "beta"))
    with stored.open() as reader:
        beta.admin("smpd", "-setphrase", input="#1 new one\r\n")
        assert PHRASE in reader.read()
    assert stored.read_text() == "# changed each term\n#1 new one\n"
    assert stored.stat().st_mode & 0o777 == 0o600
    assert "another password" in complaint(alpha.run("smpd", "-status", "beta"))
    alpha.admin("smpd", "-setphrase", input="#1 new one")
    lines(alpha.run("smpd", "-status", "beta"))

    stored.chmod(0o644)
    assert "has no password that it can use" in complaint(alpha.run("smpd", "-status", "beta"))
    assert "chmod 600" in complaint(beta.run("smpd", "-status"))


def test_a_full_disk_leaves_the_old_files(alpha):
    alpha.admin("sh", "-c", "mkdir /etc/tessera && mount -t tmpfs -o size=8k none /etc/tessera")
    env = {"TESSERA_CONFIG": "/etc/tessera/mpich.yaml"}
    alpha.path(env["TESSERA_CONFIG"]).write_text("nodes: [old]\n")
    alpha.admin("smpd", "-setphrase", input="old")
    assert "No space" in complaint(alpha.run("smpd", "-setphrase", input="new", user="root"))
    assert "No space" in complaint(alpha.run("smpd", "-sethosts", "new", env=env, user="root"))
    left = {file.name: file.read_text() for file in alpha.path("/etc/tessera").iterdir()}
    assert left == {"password": "old\n", "mpich.yaml": "nodes: [old]\n"}
