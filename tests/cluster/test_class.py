"""A class starts jobs with -wait at random moments, while nodes are drained, killed and brought back."""

import os
import random
import signal
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event

import pytest
from helpers import listing
from lab import SHARED, eventually

SLOTS = 2
# A rank keeps one of its node's locks for as long as it lives, so the kernel tells whether there are more ranks than
# slots. Its arguments are the job's number, its seconds and its exit status.
RANK = f"""
for slot in $(seq {SLOTS}) none; do exec 9</srv/local/slot-$slot; flock -n 9 && break; done
echo "$1 $(hostname) $slot" >>{SHARED}/ran
sleep "$2"
exit "$3"
"""


class Mischief:
    """Keeps up to three nodes out of use, in one way or another."""

    def __init__(self, hosts, seed, pace):
        self.hosts, self.random, self.pace = hosts, random.Random(seed), pace
        self.kills = defaultdict(list)  # when each node was killed, and when it was back
        self.drains = 0
        self.over = Event()

    def run(self):
        out = []
        while not self.over.wait(self.random.uniform(0.1, self.pace)):
            if len(out) == min(3, len(self.hosts) // 3):
                out.pop(0)[1]()
            host = self.random.choice([host for host in self.hosts if host not in [gone for gone, _ in out]])
            out.append((host, self.random.choice((*[self.drain] * 3, self.crash, self.crash, self.switch_off))(host)))
        for _, mend in out:
            mend()

    def drain(self, host):
        self.drains += 1
        host.admin("mpictl", "drain", host.name)
        return lambda: host.admin("mpictl", "resume", host.name)

    def crash(self, host, victims=("smpd",)):
        span = [time.time(), None]
        self.kills[host.name].append(span)
        for pid, name in host.processes().items():
            with suppress(ProcessLookupError):
                if name in victims or not victims:
                    os.kill(pid, signal.SIGKILL)

        def mend():
            eventually(lambda: host.run("smpd", "-start", user="root").returncode == 0, "smpd had started")
            span[1] = time.time()

        return mend

    def switch_off(self, host):
        host.cut()
        start = self.crash(host, victims=())
        return lambda: (host.reconnect(), start())

    def has_hit(self, names, begun, ended):
        return any(down <= ended and up >= begun for name in names for down, up in self.kills[name])

    def await_up(self, host):
        eventually(lambda: all(up for _, up in self.kills[host.name]), "the node was back")


@pytest.mark.parametrize(
    ("nodes", "users", "jobs", "seconds"), [(4, 3, 24, 4), pytest.param(20, 25, 200, 40, marks=pytest.mark.long)]
)
def test_no_node_is_overbooked_no_job_starves_and_the_history_is_true(lab, nodes, users, jobs, seconds):
    seed = random.randrange(1 << 32)
    print("seed", seed)
    chance = random.Random(seed)
    hosts = lab.add_cluster(*(f"pc{number:02}" for number in range(1, nodes + 1)), slots=SLOTS)
    names = [f"student{number}" for number in range(users)]
    lab.add_accounts(*names)
    for host in hosts:
        for slot in (*range(1, SLOTS + 1), "none"):
            host.path(f"/srv/local/slot-{slot}").touch()
    (lab.shared / "rank").write_text(RANK)
    (lab.shared / "ran").touch()
    (lab.shared / "ran").chmod(0o666)

    sizes = (1, 1, 2, 2, 3, 4, nodes // 2, nodes)
    plans = [
        {
            "at": chance.uniform(0, seconds),
            "host": chance.choice(hosts),
            "user": chance.choice(names),
            "ranks": chance.choice(sizes),
            "seconds": round(chance.uniform(0, seconds / 10), 2),
            "status": chance.choice((0, 0, 0, 3)),
        }
        for _ in range(jobs)
    ]
    mischief = Mischief(hosts, seed, pace=max(1, seconds / 10))

    def submit(number):
        plan = plans[number]
        time.sleep(plan["at"])
        mischief.await_up(plan["host"])
        plan["begun"] = time.time()
        words = ("-wait", "-n", plan["ranks"], "sh", f"{SHARED}/rank", number, plan["seconds"], plan["status"])
        plan["result"] = plan["host"].run("mpiexec", *words, user=plan["user"], timeout=600)
        plan["ended"] = time.time()

    with ThreadPoolExecutor(jobs + 1) as threads:
        trouble = threads.submit(mischief.run)
        try:
            list(threads.map(submit, range(jobs)))
        finally:
            mischief.over.set()
        trouble.result()

    ran = defaultdict(Counter)
    for line in (lab.shared / "ran").read_text().splitlines():
        number, host, slot = line.split()
        assert slot != "none", f"job {number} found {host} full: {plans[int(number)]['result'].stderr}"
        ran[int(number)][host] += 1

    def is_settled():
        states = listing(hosts[0], "nodes")
        return all(node["state"] == "idle" and node["waiting"] == 0 for node in states)

    eventually(is_settled, "no slot was taken and no job waited")
    history = {int(past["command"].split()[2]): past for past in listing(hosts[0], "history")}
    assert len(history) == len(listing(hosts[-1], "history"))
    undisturbed = 0
    for number, plan in enumerate(plans):
        result, past = plan["result"], history.get(number)
        placed = Counter({node["name"]: node["ranks"] for node in past["nodes"]} if past else {})
        assert ran[number] <= placed, (number, plan, past)
        origin = plan["host"].name
        if past:
            assert (past["user"], past["origin"]) == (plan["user"], origin)
        if not placed:
            # Only a job that went down with its machine, or found no smpd there, never got its turn.
            assert result.returncode == -signal.SIGKILL or "is waiting" not in result.stderr, (number, result)
            assert mischief.has_hit({origin}, plan["begun"], plan["ended"]), (number, result)
        elif not mischief.has_hit({origin, *placed}, past["started"], plan["ended"]):
            undisturbed += 1
            assert result.returncode == past["status"] == plan["status"], (number, result, past)
            assert placed.total() == past["ranks"] == plan["ranks"]
            assert plan["status"] != 0 or ran[number] == placed
            assert plan["begun"] - 1 <= past["started"] <= past["ended"] <= plan["ended"] + 1
            assert past["ended"] - past["started"] >= plan["seconds"] - 1
        elif not mischief.has_hit({origin}, past["started"], plan["ended"]):
            assert result.returncode == past["status"], (number, plan, past)
    kills = sum(len(spans) for spans in mischief.kills.values())
    longest = max(past["started"] - plans[number]["begun"] for number, past in history.items())
    print(f"{sum(map(bool, ran.values()))} ran, {undisturbed} undisturbed")
    print(f"{kills} kills, {mischief.drains} drains; the longest wait was {longest:.0f} s")
