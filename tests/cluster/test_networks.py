"""Which way the ranks' messages go."""

import time

import pytest
from helpers import ACTOR, complaint, hosts_by_rank, lines, needs
from lab import PREFIX, eventually

HELLO = ("-n", 4, ACTOR, "hello")
BOTH = ["alpha", "alpha", "beta", "beta"]


def add_docker_bridge(host):
    host.ip("link add docker0 type bridge", "address add 172.17.0.1/16 dev docker0", "link set docker0 up")


def test_ranks_use_tcp_between_nodes_only_and_directly(pair):
    job = pair[0].start("mpiexec", "-n", 4, ACTOR, "stay")
    for _ in range(4):
        job.read_line()
    sockets = [line.split() for line in pair[0].admin("ss", "-Htnp").splitlines()]
    peers = [fields[4].rpartition(":") for fields in sockets if "e2e-actor" in fields[-1]]
    assert peers
    assert all(pair[1].address in address and port != "8676" for address, _, port in peers)


def test_a_second_interface_with_the_same_address_on_each_node_does_no_harm(lab, pair):
    for host in pair:
        add_docker_bridge(host)
    lab.set_names({host.name: ["172.17.0.1", host.address] for host in pair})
    assert hosts_by_rank(pair[0].run("mpiexec", *HELLO)) == BOTH


def test_a_nodes_own_name_may_resolve_to_loopback(pair):
    for host, other in (pair, pair[::-1]):
        host.path("/etc/hosts").write_text(f"127.0.1.1 {host.name}\n{other.address} {other.name}\n")
    assert hosts_by_rank(pair[1].run("mpiexec", *HELLO)) == BOTH


def test_a_lab_may_have_only_ipv6(lab, pair):
    for host in pair:
        host.ip("address flush dev eth0", f"address add {host.address6}/64 dev eth0 nodad")
    lab.set_names({host.name: [host.address6] for host in pair})
    assert hosts_by_rank(pair[0].run("mpiexec", *HELLO)) == BOTH
    assert hosts_by_rank(pair[0].run("mpiexec", "-hosts", f"alpha:2,[{pair[1].address6}]:2", *HELLO)) == BOTH


def test_a_dead_address_of_a_node_is_passed_over(lab, pair):
    pair[0].ip(f"address add {pair[0].address6}/64 dev eth0 nodad")
    lab.set_names({host.name: [host.address6, host.address] for host in pair})
    assert hosts_by_rank(pair[0].run("mpiexec", *HELLO)) == BOTH


def test_tcp_interfaces_chooses_the_network(pair):
    alpha, beta = pair
    alpha.ip(f"link add fast0 type veth peer name fast0 netns {beta.init}")
    for number, host in enumerate(pair, 1):
        host.ip(f"address add 10.88.0.{number}/24 dev fast0", "link set fast0 up")
    job = alpha.start("mpiexec", "--mca", "tcp.interfaces", "fast0", "-n", 4, ACTOR, "stay")
    for _ in range(4):
        job.read_line()
    sockets = [line for line in alpha.admin("ss", "-Htnp").splitlines() if "e2e-actor" in line]
    assert sockets
    assert all("10.88.0.2" in line for line in sockets)


@needs("nft")
def test_a_firewall_between_ranks_is_named_and_tcp_ports_gets_through(lab):
    pair = lab.add_cluster("alpha", "beta", tcp__connect_timeout=1)
    for host in pair:
        host.firewall("tcp flags syn / syn,ack tcp dport != { 8676, 50000-50010 } drop")
    said = pair[0].run("mpiexec", *HELLO).stderr
    assert "10.77.0." in said and "tcp.ports" in said
    checked = pair[0].run("mpictl", "check")
    assert "tcp.ports" in complaint(checked) and "FAULT" in checked.stdout
    assert hosts_by_rank(pair[0].run("mpiexec", "--mca", "tcp.ports", "50000-50010", *HELLO)) == BOTH
    assert pair[0].run("mpictl", "check", "--mca", "tcp.ports", "50000-50010").returncode == 0


@needs("wirefilter")
def test_a_job_runs_over_a_slow_link(lab):
    alpha, beta = lab.add_cluster("alpha", "beta", smpd__link_timeout=2)
    beta.delay(50)
    eventually(lambda: alpha.run("smpd", "-status", "beta").returncode == 0, "the link carried packets")
    started = time.monotonic()
    assert hosts_by_rank(alpha.run("mpiexec", *HELLO)) == BOTH
    assert time.monotonic() - started > 0.5
    assert len(lines(alpha.run("mpiexec", "-host", "beta", "-n", 1, "seq", 20000))) == 20000


# These two expect one node's order of operands, which three nodes of two ranks share.
BRACKETED = "*SameBits*:*BetweenGroups*"


@pytest.mark.parametrize(
    ("hosts", "chosen"),
    [("alpha:3,beta:1,gamma:1", f"-{BRACKETED}"), ("alpha:2,beta:2,gamma:2", BRACKETED)],
    ids=["uneven", "even"],
)
def test_collectives_are_right_over_several_nodes(trio, hosts, chosen):
    program = f"{PREFIX}/tests/mpi-collectives-test"
    result = trio[0].run("mpiexec", "-hosts", hosts, "-n", 6, program, f"--gtest_filter={chosen}")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "PASSED" in result.stdout


def test_windows_are_right_over_several_nodes(pair):
    result = pair[0].run("mpiexec", "-n", 4, f"{PREFIX}/tests/mpi-one-sided-test", "--gtest_filter=*Lock*")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "LockOrder" in result.stdout
