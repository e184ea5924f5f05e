"""Groups in smpd.allow_users, and ranges of hosts."""

from helpers import complaint, lines
from lab import SETTINGS


def test_groups_let_their_members_in_and_nobody_else(pair):
    alpha, beta = pair

    def allow(names):
        beta.path(SETTINGS).write_text(f"smpd.allow_users: {names}\n")

    def job(user):
        return alpha.run("mpiexec", "-hosts", "beta", "id", "-un", user=user)

    allow("[@physics]")
    assert lines(job("alice")) == ["alice"]
    assert "not in that node's smpd.allow_users" in complaint(job("bob"))

    allow("\n  - @absent\n  - @bob")
    assert lines(job("bob")) == ["bob"]  # his primary group, whose entry lists nobody
    assert 'finds no group "absent"' in complaint(job("alice"))

    allow("[physics, bob]")
    assert lines(job("bob")) == ["bob"]
    complaint(job("alice"))

    allow("alice bob")
    assert "commas" in complaint(job("alice"))

    allow("[@last]")
    with beta.path("/etc/group").open("a") as file:
        file.writelines(f"g{number}:x:{62000 + number}:bob\n" for number in range(200))
        file.write("last:x:63000:bob\n")
    assert lines(job("bob")) == ["bob"]
    beta.path("/etc/group").unlink()
    assert "smpd.allow_users" in complaint(job("bob"))


def test_ranges_name_hosts_in_flags_files_and_settings(lab):
    first, *_ = lab.add_cluster("pc08", "pc09", "pc10")
    assert lines(first.run("mpiexec", "-hosts", "pc[09-10]:2", "hostname")) == ["pc09", "pc09", "pc10", "pc10"]
    (lab.shared / "hosts").write_text("pc[08,10] slots=1\n")
    assert lines(first.run("mpiexec", "-f", "hosts", "hostname")) == ["pc08", "pc10"]
    first.path(SETTINGS).write_text("nodes: [pc[08-10]:1]\n")
    assert lines(first.run("mpiexec", "-n", 3, "hostname")) == ["pc08", "pc09", "pc10"]
