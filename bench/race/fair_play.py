"""Gives every contender the same conditions."""

import os
import subprocess
import sys

from .contenders import Contender


def isolate_network(*other_namespaces: str) -> None:
    """Starts again where loopback is the only interface, so that no MPI spends time on the others."""
    if os.environ.pop("BENCH_IS_ISOLATED", None):
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        return
    unshare = ["unshare", "--net", *other_namespaces, *([] if os.geteuid() == 0 else ["--map-root-user"])]
    os.execvpe("unshare", [*unshare, *sys.orig_argv], {**os.environ, "BENCH_IS_ISOLATED": "1"})


def in_turn(entrants: list[Contender], round_number: int) -> list[Contender]:
    first = round_number % len(entrants)
    return entrants[first:] + entrants[:first]
