"""The MPIs in the race, and the best fair way to run each."""

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

OURS = "Tessera"
PACKAGES = {"mpich": "mpich=5.0.2", "openmpi": "openmpi=5.0.11", "impi": "impi_rt=2021.17"}


@dataclass(frozen=True)
class Contender:
    name: str  # As its library names itself.
    prefix: Path
    has_mpich_abi: bool
    flags: dict[str, str] = field(default_factory=dict)  # By transport, as are the variables.
    variables: dict[str, dict[str, str]] = field(default_factory=dict)

    def has(self, transport: str) -> bool:
        return transport in self.flags or transport in self.variables

    def command(self, transport: str, ranks: int) -> list[str]:
        return [str(self.prefix / "bin/mpiexec"), *self.flags.get(transport, "").split(), "-n", str(ranks)]

    def environment(self, transport: str) -> dict[str, str]:
        return {"LD_LIBRARY_PATH": str(self.prefix / "lib"), **self.variables.get(transport, {})}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--prefix", type=Path, default=Path("build"), help="a release build or an installation")
    parser.add_argument("--peers", type=Path, default=Path.home() / ".cache/tessera/peers", help="where they are kept")


def tessera(prefix: Path, name: str = OURS, flags: str = "") -> Contender:
    if not (prefix / "bin/mpiexec").exists():
        sys.exit(f"bench: there is no {prefix}/bin/mpiexec. Build Tessera first, or give --prefix.")
    by_transport = {"shm": flags, "tcp": f"{flags} --mca transport tcp"}
    if (prefix / "lib/tessera/transport-ofi.so").exists():
        by_transport["ofi"] = f"{flags} --mca transport ofi --mca ofi.provider tcp"
    return Contender(name, prefix, True, by_transport)


def peers(folder: Path) -> list[Contender]:
    """Installs those that the folder lacks."""
    for name, package in PACKAGES.items():
        if (folder / name / "bin/mpiexec").exists():
            continue
        if not shutil.which("micromamba"):
            sys.exit(f"bench: {folder / name} should hold conda-forge's {package}. Install it, or install micromamba.")
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run(["micromamba", "create", "-qy", "--prefix", folder / name, *channel, package], check=True)

    # libfabric's releases differ more than the MPIs on top of them, so Tessera loads the one that MPICH has.
    os.environ["TESSERA_OFI_LIBRARY"] = str(folder / "mpich/lib/libfabric.so.1")
    loopback = {"FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo"}
    open_mpi = "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl"
    intel = {"I_MPI_ROOT": str(folder / "impi"), "FI_PROVIDER_PATH": str(folder / "impi/lib"), **loopback}
    # On a Xeon it otherwise looks at its sockets only every 100 µs or so.
    attentive = {"I_MPI_SHM_SPIN_RATIO": "1"}
    return [
        Contender(
            "MPICH",
            folder / "mpich",
            True,
            dict.fromkeys(("shm", "tcp", "ofi"), "-bind-to core"),
            dict.fromkeys(("tcp", "ofi"), {"MPIR_CVAR_NOLOCAL": "1", "MPIR_CVAR_CH4_NETMOD": "ofi", **loopback}),
        ),
        Contender(
            "Open MPI",
            folder / "openmpi",
            False,
            {"shm": f"{open_mpi} self,sm", "tcp": f"{open_mpi} self,tcp --mca btl_tcp_if_include lo"},
        ),
        Contender(
            "Intel",
            folder / "impi",
            True,
            variables={
                "shm": {**intel, "I_MPI_FABRICS": "shm"},
                "tcp": {**intel, "I_MPI_FABRICS": "ofi", "I_MPI_COLL_INTRANODE": "pt2pt", **attentive},
            },
        ),
    ]
