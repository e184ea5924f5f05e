"""mpictl all, and the admin's key that it needs."""

import shutil

import pytest
from helpers import complaint, lines
from lab import LOCAL, PHRASE, PORT, SETTINGS, eventually

KEYS = "/var/lib/tessera/keys"
NEW_PHRASE = "next term's password"

# Takes one connection, passes it on to a host, and keeps what the caller has sent.
FORWARDER = f"""
import select, socket, sys
listener = socket.create_server(("", {PORT}))
print("ready", flush=True)
caller, _ = listener.accept()
node = socket.create_connection((sys.argv[1], {PORT}))
with open("{LOCAL}/recording", "wb") as recording:
    while data := (source := select.select([caller, node], [], [])[0][0]).recv(65536):
        (node if source is caller else caller).sendall(data)
        recording.write(data if source is caller else b"")
"""
REPEATER = f"""
import socket, sys
node = socket.create_connection((sys.argv[1], {PORT}))
node.sendall(open("{LOCAL}/recording", "rb").read())
print(node.makefile("rb").read())
"""


def enrol(admin, hosts, user="root"):
    lines(admin.run("mpictl", "key", "new", "ada", user=user))
    (line,) = lines(admin.run("mpictl", "key", "export", user=user))
    for host in hosts:
        lines(host.run("smpd", "-enrol", input=line, user=user))
    return line


def order(host, *words, **options):
    return host.run("mpictl", "all", *words, user="root", **options)


def starts(host):
    return host.log().count("listens on port")


@pytest.fixture
def pcs(lab):
    hosts = lab.add_cluster("pc1", "pc2", "pc3")
    enrol(hosts[0], hosts)
    return hosts


def test_a_setting_changes_everywhere_at_once_and_back(lab, pcs):
    for pc in pcs:
        shutil.copy(lab.prefix / "etc/mpich.yaml", pc.path(SETTINGS))
        pc.admin("smpd", "-sethosts", "pc[1-3]:2")
    before = pcs[1].path(SETTINGS).read_text()
    job = ("mpiexec", "-host", "pc3", "-n", 1, "hostname")
    with pcs[1].path(SETTINGS).open() as reader:
        assert lines(order(pcs[0], "set", "smpd.allow_users", "bob")) == ["pc[1-3]: done."]
        assert reader.read() == before
    assert pcs[1].path(SETTINGS).read_text() == before + "smpd.allow_users: bob\n"
    assert "allow_users" in complaint(pcs[0].run(*job))
    lines(order(pcs[0], "unset", "smpd.allow_users"))
    assert [pc.path(SETTINGS).read_text() for pc in pcs] == [before] * 3
    assert lines(pcs[0].run(*job)) == ["pc3"]
    assert f"the key ada, from {pcs[0].address}, orders: set smpd.allow_users. Done." in pcs[2].log()


def test_a_change_that_would_break_a_node_is_refused_and_a_mistake_can_be_mended(pcs):
    before = pcs[1].path(SETTINGS).read_text()
    for words, cause in {
        "set smpd.min_uid many": "many",
        "set smpd.min_uidd 5": "smpd.min_uid",
        "unset smpd.min_uidd": "no setting",
        "set smpd.port 70000": "65535",
        "set transport tpc": "tcp",
        "set auth none": "no auth",
        "set password.file /nowhere": "no password is stored",
        f"set plugin_path {LOCAL}": "take over",
    }.items():
        said = complaint(order(pcs[0], *words.split()))
        assert "missed pc[1-3]: has changed nothing" in said and cause in said, said
    for words in ("set nodes a", "set a:b c", "set a", "sethosts", "sethosts a 2", "setphrase --phrase x", "reboot"):
        complaint(order(pcs[0], *words.split()), 2)
    assert pcs[1].path(SETTINGS).read_text() == before

    pcs[1].configure(smpd__min_uid="many")
    assert "missed pc2: does not restart" in complaint(order(pcs[0], "restart", "--nodes", "pc2"))
    lines(order(pcs[0], "unset", "smpd.min_uid"))
    assert pcs[1].path(SETTINGS).read_text() == before


def test_the_node_list_reaches_new_and_dropped_nodes_and_an_unlisted_head(lab, pcs):
    (new,) = lab.add_cluster("pc4")
    new.admin("smpd", "-enrol", input=pcs[0].admin("mpictl", "key", "export"))
    assert lines(order(pcs[0], "sethosts", "pc[3-4]:5")) == ["pc[3-4,1-2]: done."]
    assert {pc.admin("smpd", "-hosts") for pc in (*pcs, new)} == {"pc3:5\npc4:5\n"}
    assert lines(order(pcs[0], "set", "deadlock", "warn")) == ["pc[3-4,1]: done."]


def test_missed_nodes_are_named_and_catch_up_on_the_password(lab, pcs):
    lab.add_cluster("pc4")
    pcs[0].admin("smpd", "-sethosts", "pc[1-5]")
    pcs[2].admin("smpd", "-stop")
    result = order(pcs[0], "setphrase", input=NEW_PHRASE)
    said = complaint(result)
    assert result.stdout == "pc[1-2]: done.\n"
    for part in ("pc3: refused the connection", "pc4: has not enrolled", "pc5: is unknown", '--nodes "pc[3-5]"'):
        assert part in said
    lines(pcs[0].run("smpd", "-status", "pc2", "-phrase", NEW_PHRASE))

    pcs[2].admin("smpd", "-start")
    assert "another password" in complaint(pcs[0].run("smpd", "-status", "pc3"))
    assert lines(order(pcs[0], "setphrase", "--nodes", "pc3", input=NEW_PHRASE)) == ["pc3: done."]
    lines(pcs[0].run("smpd", "-status", "pc3"))
    assert "comment" in complaint(order(pcs[0], "setphrase", "--nodes", "pc2", input="# no"))
    assert "empty" in complaint(order(pcs[0], "setphrase", input="\n"))
    assert not any(phrase in pc.log() for pc in pcs for phrase in (PHRASE, NEW_PHRASE))


def test_a_restart_waits_for_the_jobs_that_need_a_manager(pcs):
    job = pcs[0].start("mpiexec", "-host", "pc2", "-n", 1, "cat")
    job.write_line("before")
    assert job.read_line() == "before"
    assert lines(order(pcs[0], "restart")) == [
        "pc3: restarts its smpd now.",
        "pc[1-2]: restarts its smpd once its jobs have ended.",
    ]
    eventually(lambda: starts(pcs[2]) == 2, "the idle node had restarted")
    job.write_line("after")
    assert [starts(pc) for pc in pcs] == [1, 1, 2]
    assert lines(job.finish()) == ["after"]
    eventually(lambda: [starts(pc) for pc in pcs] == [2, 2, 2], "the others had restarted")
    eventually(lambda: all(pc.run("smpd", "-status").returncode == 0 for pc in pcs), "they answered")
    assert lines(pcs[0].run("mpiexec", "-ppn", 1, "-n", 3, "hostname")) == ["pc1", "pc2", "pc3"]


def test_the_key_outlasts_a_change_of_the_port(pcs):
    assert "once its smpd has restarted" in lines(order(pcs[0], "set", "smpd.port", 9000))[0]
    lines(order(pcs[0], "restart", "--port", PORT))
    eventually(lambda: all(pc.run("smpd", "-status").returncode == 0 for pc in pcs), "they answered at the new port")
    assert lines(order(pcs[0], "set", "deadlock", "warn")) == ["pc[1-3]: done."]


def test_only_an_enrolled_key_gives_orders(pcs):
    change = ("set", "smpd.allow_root", "true")
    # Root on another node has the shared password, and what that node holds of the key.
    assert "mpictl key new" in complaint(order(pcs[1], *change))
    pcs[1].admin("mpictl", "key", "new", "ada")
    assert "missed pc[1-3]: has not enrolled" in complaint(order(pcs[1], *change))
    assert "sudo" in complaint(pcs[0].run("mpictl", "all", *change))
    for name in ("admin-key", "enrolled"):
        assert pcs[0].path(f"{KEYS}/{name}").stat().st_mode & 0o777 == 0o600
        assert "denied" in complaint(pcs[0].run("cat", f"{KEYS}/{name}"))

    line = enrol(pcs[2], [pcs[2]], user="alice")
    assert "missed pc3: has not enrolled" in complaint(pcs[2].run("mpictl", "all", *change, "--nodes", "pc3"))
    assert "ordinary account" in complaint(pcs[2].run("smpd", "-enrol", input=line, user="root"))
    assert "hush" not in complaint(pcs[2].run("smpd", "-enrol", input="hush", user="root"))
    assert "already have" in complaint(pcs[0].run("mpictl", "key", "new", user="root"))
    assert not any("allow_root" in pc.path(SETTINGS).read_text() for pc in pcs)

    assert pcs[2].admin("smpd", "-keys").split()[0] == "ada"
    pcs[2].admin("smpd", "-revoke", "ada")
    assert pcs[2].admin("smpd", "-keys") == ""
    pcs[1].path(f"{KEYS}/enrolled").chmod(0o666)
    said = complaint(order(pcs[0], *change))
    assert "missed pc3: has not enrolled" in said and "missed pc2: cannot check" in said
    assert "chmod 600" in pcs[1].log()


def test_an_order_cannot_be_redirected_repeated_or_read(pcs):
    pcs[2].admin("smpd", "-stop")
    forwarder = pcs[2].start("python3", "-c", FORWARDER, "pc2")
    forwarder.read_line()
    said = complaint(order(pcs[0], "setphrase", "--nodes", "pc3", input=NEW_PHRASE))
    assert "missed pc3: is not the machine that answered: that is pc2" in said
    lines(forwarder.finish())
    assert NEW_PHRASE.encode() not in pcs[2].path(f"{LOCAL}/recording").read_bytes()
    assert "signed for another connection" in lines(pcs[2].run("python3", "-c", REPEATER, "pc2"))[0]
    assert pcs[1].path("/etc/tessera/password").read_text() == PHRASE + "\n"


def test_a_user_runs_a_personal_cluster_with_a_key_of_their_own(lab):
    alpha, beta = hosts = lab.add_hosts("alpha", "beta")
    for host in hosts:
        lines(host.run("smpd", "-start", "-phrase", PHRASE))
    enrol(alpha, [alpha], user="alice")  # the home is shared
    assert lines(alpha.run("mpictl", "all", "sethosts", "beta:2")) == ["beta,alpha: done."]
    assert lines(beta.run("mpictl", "all", "setphrase", input=NEW_PHRASE)) == ["beta: done."]
    assert lines(alpha.run("mpiexec", "-n", 2, "hostname")) == ["beta"] * 2
