"""Times Tessera and its peers in interleaved rounds, and prints medians and ratios to the best peer."""

import argparse
import dataclasses
import json
import re
import sys
import tempfile
from pathlib import Path

from . import contenders, plots, report
from .contenders import OURS, Contender
from .fair_play import in_turn, isolate_network
from .groups import GROUPS, Group
from .samples import Sample, Samples, medians_of
from .track import Track


def parse_arguments() -> argparse.Namespace:
    names = [group.name for group in GROUPS]
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    contenders.add_arguments(parser)
    parser.add_argument("--no-peers", action="store_true", help="time Tessera alone")
    parser.add_argument("--groups", nargs="+", choices=names, default=names, metavar="GROUP", help=" ".join(names))
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases to time, such as 'latency:8$'")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--also", action="append", default=[], metavar="FLAGS", help="Tessera again, with these flags")
    parser.add_argument("--against", action="append", default=[], type=Path, metavar="PREFIX", help="another Tessera")
    parser.add_argument("--output", type=Path, metavar="FOLDER", help="also write the table, samples and plots there")
    return parser.parse_args()


def race(track: Track, groups: list[Group], field: list[Contender], rounds: int) -> Samples:
    samples = {
        group.name: {case: {entrant.name: list[Sample]() for entrant in field} for case in group.cases}
        for group in groups
    }
    for number in range(rounds):
        print(f"round {number + 1} of {rounds}", file=sys.stderr)
        for group in groups:
            entrants = [entrant for entrant in field if group.raced or entrant.name.startswith(OURS)]
            for entrant in in_turn([entrant for entrant in entrants if entrant.has(group.transport)], number):
                for case, sample in track.run(group, entrant).items():
                    samples[group.name][case][entrant.name].append(sample)
    return samples


def main() -> None:
    arguments = parse_arguments()
    prefix = arguments.prefix.resolve()
    field = [contenders.tessera(prefix)]
    field += [contenders.tessera(prefix, f"{OURS} {flags}", flags) for flags in arguments.also]
    field += [contenders.tessera(other.resolve(), f"{OURS} {other}") for other in arguments.against]
    field += [] if arguments.no_peers else contenders.peers(arguments.peers.resolve())
    isolate_network()

    groups = [
        dataclasses.replace(group, cases=cases)
        for group in GROUPS
        if group.name in arguments.groups
        and field[0].has(group.transport)
        and (cases := tuple(case for case in group.cases if re.search(arguments.only, case)))
    ]
    with tempfile.TemporaryDirectory() as folder:
        samples = race(Track(Path(folder), field[0]), groups, field, arguments.rounds)
    medians = medians_of(samples)
    text = report.markdown(medians)
    print(text)
    if arguments.output:
        arguments.output.mkdir(parents=True, exist_ok=True)
        (arguments.output / "table.md").write_text(text, encoding="utf-8")
        (arguments.output / "samples.json").write_text(json.dumps(samples), encoding="utf-8")
        plots.draw(medians, arguments.output)


main()
