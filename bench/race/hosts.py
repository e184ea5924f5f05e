"""Two hosts made of namespaces, with a core each. This process is on the first."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

NAMES = ("alpha", "beta")
# The launchers have a network of their own.
NETWORKS = ("control", "rail0", "rail1")

# Takes ssh's place: its options are passed over.
REMOTE_SHELL = """#!/bin/bash
while [[ $1 == -* ]]; do [[ $1 == -o ]] && shift; shift; done
host=$1 && shift
[[ $host == {names[0]} ]] && exec sh -c "$*"
exec nsenter --target {pid} --net --uts taskset -c {core} sh -c "$*"
"""


@dataclass(frozen=True)
class Hosts:
    entries: tuple[list[str], ...]  # For each host, the words that run a command there.
    remote_shell: Path

    def shape(self, gigabits: int) -> None:
        """Each rail, in both directions. The bucket holds a quarter of a millisecond, and the queue drops nothing."""
        bucket = max(gigabits * 32_000, 128_000)
        for entry in self.entries:
            for rail in NETWORKS[1:]:
                rule = f"qdisc replace dev {rail} root tbf rate {gigabits}gbit burst {bucket} limit 32mb"
                subprocess.run([*entry, "tc", *rule.split()], check=True)


@contextmanager
def two_hosts(folder: Path) -> Iterator[Hosts]:
    """This process must have network, host name and mount namespaces of its own."""
    own_core, other_core = sorted(os.sched_getaffinity(0))[:2]
    names = "".join(f"10.78.0.{number} {name}\n" for number, name in enumerate(NAMES, 1))
    (folder / "hosts").write_text(f"127.0.0.1 localhost\n{names}")
    subprocess.run(["mount", "--bind", folder / "hosts", "/etc/hosts"], check=True)
    holder = ["unshare", "--net", "--uts", "sh", "-c", "echo && cat"]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout
        other.stdout.readline()
        hosts = Hosts(([], ["nsenter", "--target", str(other.pid), "--net", "--uts"]), folder / "ssh")
        hosts.remote_shell.write_text(REMOTE_SHELL.format(names=NAMES, pid=other.pid, core=other_core))
        hosts.remote_shell.chmod(0o755)
        for network in NETWORKS:
            subprocess.run(f"ip link add {network} type veth peer name {network} netns {other.pid}".split(), check=True)
        for number, (name, entry) in enumerate(zip(NAMES, hosts.entries, strict=True), 1):
            steps = ["link set lo up"]
            for subnet, network in enumerate(NETWORKS):
                steps += [f"address add 10.78.{subnet}.{number}/24 dev {network}", f"link set {network} up"]
            subprocess.run([*entry, "ip", "-batch", "-"], input="\n".join(steps), text=True, check=True)
            subprocess.run([*entry, "hostname", name], check=True)
        os.sched_setaffinity(0, {own_core})
        yield hosts
