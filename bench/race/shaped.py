"""Times Tessera, with and without encryption, and its peers between two hosts on links of 1 and 10 Gbit/s."""

import argparse
import dataclasses
import sys
import tempfile
from pathlib import Path
from statistics import median

from . import contenders, report
from .contenders import OURS, Contender
from .fair_play import in_turn, isolate_network
from .groups import KIB, MIB, Group, cases, size_of
from .hosts import NAMES, Hosts, two_hosts
from .track import Track

FILLING = f"stream:{4 * MIB}"
CASES = (*cases("latency", 8, 4 * KIB), *cases("stream", 8, 64 * KIB), FILLING, *cases("allreduce", 8, MIB))
# The rate in Gbit/s, the links and the cases.
RACES = {
    "One link of 1 Gbit/s": (1, ["rail0"], CASES),
    "One link of 10 Gbit/s": (10, ["rail0"], CASES),
    "Two links of 1 Gbit/s": (1, ["rail0", "rail1"], ("latency:8", FILLING)),
}

Times = dict[str, dict[str, list[float]]]  # By case and contender.


def across(contender: Contender, hosts: Hosts, links: list[str]) -> Contender | None:
    """Its way over TCP, moved to these links. Nothing if it cannot use several."""
    flags, variables = contender.flags.get("tcp", ""), dict(contender.variables.get("tcp", {}))
    placing = f"-hosts {','.join(NAMES)} -launcher ssh -launcher-exec {hosts.remote_shell}"
    if contender.name.startswith(OURS):
        flags += f" {placing} --mca tcp.{'rails' if len(links) > 1 else 'interfaces'} {','.join(links)}"
    elif contender.name == "Open MPI":
        flags = flags.replace("if_include lo", f"if_include {','.join(links)}")
        flags += f" --host {','.join(NAMES)} --bind-to none --prtemca plm_ssh_agent {hosts.remote_shell}"
        flags += " -x LD_LIBRARY_PATH"
    elif len(links) > 1:
        return None
    else:
        flags = f"{placing} -ppn 1"
        variables |= {"FI_TCP_IFACE": links[0], "I_MPI_PIN": "off"}
    return dataclasses.replace(contender, flags={"tcp": flags}, variables={"tcp": variables})


def table(title: str, gigabits: int, times: Times) -> list[str]:
    medians = {case: {name: median(each) for name, each in by_name.items()} for case, by_name in times.items()}
    shares = [
        f"{name} {8 * size_of(FILLING) / time / (gigabits * 1000):.1%}"
        for name, time in sorted(medians.get(FILLING, {}).items())
    ]
    return [*report.table(title, medians), f"The long stream's data, as a share of one link: {', '.join(shares)}.", ""]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/shaped", description=__doc__)
    contenders.add_arguments(parser)
    parser.add_argument("--no-peers", action="store_true", help="time Tessera alone")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    ours = contenders.tessera(arguments.prefix.resolve())
    field = [ours, contenders.tessera(ours.prefix, f"{OURS} in the clear", "--mca tcp.encryption off")]
    field += [] if arguments.no_peers else contenders.peers(arguments.peers.resolve())
    isolate_network("--uts", "--mount")

    with tempfile.TemporaryDirectory() as folder, two_hosts(Path(folder)) as hosts:
        track = Track(Path(folder), ours)
        for title, (gigabits, links, chosen) in RACES.items():
            hosts.shape(gigabits)
            entrants = [entrant for each in field if (entrant := across(each, hosts, links))]
            times: Times = {case: {} for case in chosen}
            for number in range(arguments.rounds):
                print(f"{title}: round {number + 1} of {arguments.rounds}", file=sys.stderr)
                for entrant in in_turn(entrants, number):
                    for case, sample in track.run(Group(title, title, 2, chosen, "tcp"), entrant).items():
                        times[case].setdefault(entrant.name, []).append(sample.microseconds)
            print("\n".join(table(title, gigabits, times)), flush=True)


main()
