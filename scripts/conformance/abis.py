"""The binary interfaces that the suite can be built for."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Abi:
    name: str  # as Debian ends the names of its compiler wrappers
    libraries: str  # the folder of ours, below the prefix
    heading: str  # of its failures in docs/conformance.md
    has_our_headers: bool  # otherwise Fortran is built with Debian's too, and what they cannot build is left out
    configuration: tuple[str, ...] = ()
    ending: str = ""  # of a program's file; one with .exe runs under Wine


ABIS = {
    "mpich": Abi("mpich", "lib", "## Entries that fail\n", has_our_headers=True),
    # Only its lists of tests come from the suite as it is configured for MPICH.
    "msmpi": Abi("mpich", "bin", "## Entries that fail in Microsoft MPI's ABI\n", has_our_headers=False, ending=".exe"),
    "openmpi": Abi(
        "openmpi",
        "lib/tessera/openmpi",
        "## Entries that fail in Open MPI's ABI\n",
        has_our_headers=False,
        configuration=(
            "CPPFLAGS=-DOMPI_OMIT_MPI1_COMPAT_DECLS=0",
            *(f"{flags}=-O0 -fallow-argument-mismatch" for flags in ("FFLAGS", "FCFLAGS")),
        ),
    ),
}
