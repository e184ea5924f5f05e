"""Times NetPIPE, Intel's benchmarks and ScaLAPACK's drivers on Tessera, MPICH and Intel MPI, in interleaved rounds.

Needs Debian's netpipe-mpich2 and scalapack-mpi-test.
"""

import argparse
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from . import contenders, prebuilt, report
from .contenders import Contender
from .fair_play import in_turn, isolate_network
from .job import execute
from .samples import Sample, Samples, medians_of
from .track import Track

LONGEST_SILENCE_SECONDS = 120
TRANSPORTS = {"shm": "shared memory", "tcp": "TCP"}


def launch(contender: Contender, transport: str, folder: Path, program: Path, arguments: list[str]) -> str:
    # Debian's programs ask for the library by a name that the peers do not install.
    library = (contender.prefix / "lib/libmpi.so.12").resolve()
    alias = folder / "libmpich.so.12"
    alias.unlink(missing_ok=True)
    alias.symlink_to(library)
    variables = contender.environment(transport)
    variables["LD_LIBRARY_PATH"] += f":{folder}"

    def output_of(*command: str | Path) -> str:
        status, output = execute(command, folder, variables, LONGEST_SILENCE_SECONDS)
        if status != 0:
            sys.exit(f"bench: {program.name} failed on {contender.name}:\n{output}")
        return output

    loaded = re.findall(r"libmpi\S* => (\S+)", output_of("ldd", program))
    if {Path(path).resolve() for path in loaded} != {library}:
        sys.exit(f"bench: {contender.name} was to run, but {program.name} loads {loaded}")
    return output_of(*contender.command(transport, 2), program, *arguments)


def framed(launches: Iterator[prebuilt.Times], track: Track) -> Iterator[tuple[str, Sample]]:
    before = track.hand_over()
    for times in launches:
        after = track.hand_over()
        yield from ((case, Sample(time, before, after)) for case, time in times.items())
        before = after


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/outside", description=__doc__)
    contenders.add_arguments(parser)
    parser.add_argument("--transports", nargs="+", choices=TRANSPORTS, default=list(TRANSPORTS))
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    peers = arguments.peers.resolve()
    field = [contenders.tessera(arguments.prefix.resolve())]
    field += [peer for peer in contenders.peers(peers) if peer.has_mpich_abi]
    isolate_network()

    programs: dict[str, Callable[[prebuilt.Launch, Path], Iterator[prebuilt.Times]]] = {
        "NetPIPE": prebuilt.netpipe,
        "IMB-MPI1": partial(prebuilt.intel_benchmarks, intel=peers / "impi"),
        "ScaLAPACK": prebuilt.scalapack,
    }
    samples: Samples = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        track = Track(folder, field[0])
        for number in range(arguments.rounds):
            print(f"round {number + 1} of {arguments.rounds}", file=sys.stderr)
            for transport in arguments.transports:
                for name, program in programs.items():
                    for entrant in in_turn(field, number):
                        launches = program(partial(launch, entrant, transport, folder), folder)
                        for case, sample in framed(launches, track):
                            samples[f"{name} over {TRANSPORTS[transport]}"][case][entrant.name].append(sample)
    for title, medians in sorted(medians_of(samples).items()):
        print("\n".join(report.table(report.titled(title), medians)))


main()
