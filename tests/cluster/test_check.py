"""mpictl check finds what would fail the next job."""

import os
import re
import signal

import pytest
from lab import LOCAL, SETTINGS, SHARED, eventually

HOME = f"{SHARED}/alice"


def findings(result, kind="FAULT"):
    return [" ".join(text.split()) for text in re.findall(rf"^{kind} +(.*(?:\n +.*)*)", result.stdout, re.MULTILINE)]


def markers(lab):
    return list(lab.shared.rglob(".tessera-check-*"))


def test_healthy_lab_passes_with_aliases_and_a_drained_node_and_leaves_nothing(lab):
    alpha, beta, gamma, delta = lab.add_cluster("alpha", "beta", "gamma", "delta", smpd__when_full="wait")
    lab.set_names({"alpha": [alpha.address], "beta beta-ib": [beta.address], "fast": [gamma.address]})
    alpha.configure(nodes=["alpha:1", "beta:1", "beta-ib:1", "fast:1", f"{gamma.address}:1", f"{delta.address}:1"])
    alpha.admin("mpictl", "drain", delta.address, "--reason", "new fan")
    busy = alpha.start("mpiexec", "-n", 3, "sh", "-c", "echo up; exec sleep 1000")
    busy.read_line()

    result = alpha.run("mpictl", "check")
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert "ranks on these 3 nodes reach each other" in result.stdout
    notes = "\n".join(findings(result, "note"))
    assert "beta and beta-ib are one machine" in notes and "is drained: new fan" in notes
    assert not markers(lab)
    assert alpha.run("mpictl", "history", "--json").stdout.strip() == "[]"


def test_every_nodes_fault_is_found_in_one_run(lab):
    names = [f"pc{number:02}" for number in range(1, 14)]
    pc = dict(enumerate(lab.add_cluster(*names), 1))
    pc[2].admin("sed", "-i", "/^alice:/d", "/etc/passwd")
    pc[3].configure(smpd__allow_users=["bob"])
    pc[4].admin("sed", "-i", "s/^alice:x:61001/alice:x:61009/", "/etc/passwd")
    for number in (5, 6):
        pc[number].admin("umount", "-l", SHARED)
    pc[7].admin("mount", "-t", "tmpfs", "-o", "uid=61001", "none", HOME)
    pc[8].admin("mount", "-o", "remount,bind,noexec", SHARED)
    pc[9].admin("mount", "-o", "remount,bind,ro", SHARED)
    pc[10].configure(tcp__ports="50000")
    with pc[11].path(SETTINGS).open("a") as file:
        file.write("tcp.prots: 1\n")
    lab.set_names({**{host.name: [host.address] for host in lab.hosts}, "pc13": [pc[12].address]})

    result = pc[1].run("mpictl", "check")
    faults = findings(result)
    both = (f"the working folder {SHARED}", f"your home folder {HOME}")
    expected = [
        "node pc02: smpd rejects the account alice: there is no such account. Make it there",
        "node pc03: smpd rejects the account alice: it is not in that node's smpd.allow_users",
        "node pc04: your account has the uid 61009 there, and 61001 here",
        f"node pc04: your home folder {HOME} cannot be entered: Permission denied",
        f"nodes pc[05-06]: the working folder {SHARED} exists, but is not the one",
        f"nodes pc[05-06]: your home folder {HOME} cannot be entered: No such file",
        f"node pc07: your home folder {HOME} exists, but is not the one",
        *(f"node pc08: {folder} lets no program run" for folder in both),
        *(f"node pc09: {folder} cannot be written to" for folder in both),
        "node pc10: tcp.ports is 50000, which is too few for 2 slots",
        "node pc11 has a mistake in its settings",
        f"node pc13 ({pc[12].address}:8676) leads to the machine pc12, which is also listed as pc12",
    ]
    assert result.returncode == 1 and len(faults) == len(expected), result.stdout
    for start in expected:
        assert any(fault.startswith(start) for fault in faults), (start, result.stdout)
    assert "nodes pc[01,11-12]: your account, folders and settings" in findings(result, "ok")
    assert "ranks on these 10 nodes reach each other" in result.stdout
    assert not markers(lab)


def test_name_that_leads_to_an_unlisted_sibling_is_stale(lab):
    first, second = lab.add_cluster("pc01", "pc07")
    lab.set_names({"pc01": [first.address], "pc02 pc7": [second.address]})
    first.configure(nodes=["pc01", "pc02"])
    (fault,) = findings(first.run("mpictl", "check"))
    assert "leads to the machine pc07" in fault
    first.configure(nodes=["pc01", "pc7"])
    assert first.run("mpictl", "check").returncode == 0


def test_homes_need_not_be_shared_but_the_working_folder_must(pair):
    alpha, beta = pair
    beta.admin("mount", "-t", "tmpfs", "-o", "uid=61001,mode=700", "none", HOME)
    result = alpha.run("mpictl", "check", cwd=HOME)
    assert result.returncode == 0 and "is not shared" in findings(result, "note")[0]
    (fault,) = findings(alpha.run("mpictl", "check", cwd=LOCAL))
    assert fault.startswith(f"node beta: the working folder {LOCAL} exists, but") and "-stage" in fault

    # Nothing can be put into this one, so the nodes look for what is there.
    alpha.admin("sh", "-c", f"mkdir -m 755 {SHARED}/course; touch {SHARED}/course/:")
    assert alpha.run("mpictl", "check", cwd=f"{SHARED}/course").returncode == 0
    beta.admin("mount", "-t", "tmpfs", "none", f"{SHARED}/course")
    assert "is not the one" in findings(alpha.run("mpictl", "check", cwd=f"{SHARED}/course"))[0]

    beta.run("sh", "-c", "mkdir -p ~/.config/tessera; echo 'transport: tpc' >~/.config/tessera/mpich.yaml")
    (fault,) = findings(alpha.run("mpictl", "check"))
    assert fault.startswith("node beta") and 'no transport "tpc"' in fault


def test_interrupted_check_takes_its_markers_away(lab, pair):
    alpha, beta = pair
    beta.path("/etc/pam.d/tessera").write_text("account required pam_exec.so /bin/sleep 1000\n")
    check = alpha.start("mpictl", "check")
    eventually(lambda: len(markers(lab)) == 2, "both folders were marked")
    os.kill(check.pid, signal.SIGINT)
    assert check.finish().returncode == 130 and not markers(lab)


@pytest.mark.long
def test_sixty_four_nodes(lab):
    first, *_ = lab.add_cluster(*(f"pc{number:02}" for number in range(1, 65)))
    result = first.run("mpictl", "check")
    assert result.returncode == 0 and "nodes pc[01-64]: your account" in result.stdout, result
