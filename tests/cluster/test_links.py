"""The links between ranks on different nodes: private, patient with faults, and spread over rails."""

import json
import time

import pytest
from helpers import Resets, complaint, needs, reset
from lab import LOCAL, PREFIX, eventually

TRAFFIC = f"{PREFIX}/tests/mpi-traffic"
OTHER_ERROR = 15  # MPI_ERR_OTHER
RANKS_ONLY = "( sport != 8676 and dport != 8676 )"


def obey(job, order):
    job.write_line(order)
    assert job.read_line() == order


def traffic(host, *flags, hosts="alpha:1,beta:1"):
    job = host.start("mpiexec", "-hosts", hosts, *flags, TRAFFIC)
    obey(job, "rounds 1")
    return job


def assert_ends_well(job):
    obey(job, "rounds 20")
    result = job.finish()
    assert (result.returncode, result.stderr) == (0, "")


def sent_bytes(host, interface):
    return json.loads(host.admin("ip", "-json", "-stats", "link", "show", interface))[0]["stats64"]["tx"]["bytes"]


@needs("tcpdump")
@pytest.mark.parametrize(("flags", "is_readable"), [((), False), (("--mca", "tcp.encryption", "off"), True)])
def test_a_recording_holds_a_jobs_data_only_if_encryption_is_off(pair, flags, is_readable):
    capture = pair[1].path(f"{LOCAL}/capture")
    pair[1].start("tcpdump", "-Z", "root", "-U", "-c", 5000, "-i", "eth0", "-w", f"{LOCAL}/capture", user="root")
    eventually(capture.exists, "tcpdump was recording")
    job = traffic(pair[0], *flags, "-n", 1, hosts="alpha:1,beta:2")
    obey(job, "spawn 2")
    eventually(lambda: capture.stat().st_size > 3 << 20, "much was recorded")
    assert_ends_well(job)
    assert (b"private!" in capture.read_bytes()) == is_readable


def test_nodes_that_disagree_on_encryption_say_so(pair):
    pair[1].configure(tcp__encryption="off")
    said = pair[0].run("mpiexec", "-hosts", "alpha,beta", TRAFFIC)
    assert said.returncode != 0
    assert "tcp.encryption is" in said.stderr and "one value for all nodes" in said.stderr


def test_a_slip_in_a_nodes_encryption_is_named_and_stops_no_job(pair):
    pair[1].configure(tcp__encryption="of")
    assert pair[0].run("mpiexec", "--mca", "tcp.encryption", "On", "-hosts", "alpha,beta", TRAFFIC).returncode == 0
    assert 'tcp.encryption must be one of auto, on, off, not "of"' in pair[1].log()


def test_no_job_overrides_a_node_that_requires_encryption(lab, pair):
    pair[1].configure(tcp__require_encryption=True)
    (lab.shared / "own.yaml").write_text("tcp: {encryption: off, require_encryption: false}\n")
    job = ("-hosts", "alpha,beta", TRAFFIC)
    for flags, variables in [
        (("--mca", "tcp.encryption", "off", "--mca", "tcp.require_encryption", "false"), {}),
        ((), {"TESSERA_TCP_ENCRYPTION": "off", "TESSERA_TCP_REQUIRE_ENCRYPTION": "no"}),
        ((), {"TESSERA_CONFIG": "own.yaml"}),
    ]:
        refused = pair[0].run("mpiexec", *flags, *job, env=variables)
        assert "the settings of beta forbid" in complaint(refused, OTHER_ERROR)
    assert pair[0].run("mpiexec", *job).returncode == 0


@pytest.mark.parametrize("count", [100, pytest.param(5000, marks=pytest.mark.long)])
def test_a_job_outlives_resets_of_all_its_connections(pair, count):
    job = traffic(pair[0], hosts="alpha:2,beta:2")
    with Resets(pair) as resets:
        while resets.count < count:
            obey(job, "rounds 2")
    assert_ends_well(job)


def test_a_rank_connects_again_while_it_computes_for_longer_than_the_timeout(pair):
    job = traffic(pair[0], "--mca", "tcp.link_timeout", 3)
    job.write_line("compute 6")
    time.sleep(0.5)
    assert reset(pair[1], RANKS_ONLY)
    assert job.read_line() == "compute 6"
    assert_ends_well(job)


@pytest.mark.parametrize("seconds", [6, pytest.param(19, marks=pytest.mark.long)])
def test_a_job_outlives_an_outage(pair, seconds):
    job = traffic(pair[0])
    pair[1].cut()
    time.sleep(seconds)
    pair[1].reconnect()
    assert_ends_well(job)


@needs("nft")
def test_an_outage_that_outlasts_the_timeout_ends_the_job_and_names_it(pair):
    job = traffic(pair[0], "--mca", "tcp.link_timeout", 2)
    pair[1].firewall("tcp sport 8676 accept; tcp dport != 8676 drop")
    said = job.finish()
    assert said.returncode != 0
    assert "has not come back within 2 s (tcp.link_timeout)" in said.stderr


@pytest.fixture
def railed(pair):
    for rail in (0, 1):
        pair[0].ip(f"link add rail{rail} type veth peer name rail{rail} netns {pair[1].init}")
        for number, host in enumerate(pair, 1):
            host.ip(f"address add 10.8{rail}.0.{number}/24 dev rail{rail}", f"link set rail{rail} up")
    return pair


@needs("nft")
@pytest.mark.parametrize("rail", ["rail0", "rail1"])
def test_a_rail_that_drops_large_packets_holds_nothing_up(railed, rail):
    for host in railed:
        host.firewall(f"iifname {rail} meta length > 1000 drop")
    job = traffic(railed[0], "--mca", "tcp.rails", "rail*")
    obey(job, "rounds 300")
    assert_ends_well(job)


def test_rails_share_the_traffic_and_either_may_fail_and_come_back(railed):
    alpha, beta = railed
    job = traffic(alpha, "--mca", "tcp.rails", "^eth0")

    def await_traffic_on(rail):
        before = sent_bytes(alpha, rail)
        eventually(lambda: sent_bytes(alpha, rail) > before + (1 << 20), f"{rail} carried its share")

    for lost, other in (("rail0", "rail1"), ("rail1", "rail0")):
        await_traffic_on(lost)
        await_traffic_on(other)
        beta.ip(f"link set {lost} down")
        obey(job, "rounds 50")
        beta.ip(f"link set {lost} up")
    obey(job, "rounds 20")
    assert job.finish().returncode == 0
    assert sent_bytes(alpha, "eth0") < 1 << 20


@pytest.mark.long
def test_a_rail_that_stays_down_is_reported_once_by_each_rank(railed):
    job = traffic(railed[0], "--mca", "tcp.rails", "rail*")
    railed[1].ip("link set rail1 down")
    obey(job, "compute 25")
    assert job.finish().stderr.count("one of tcp.rails is down") == 2
