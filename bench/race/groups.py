"""What is timed. A case is NAME:SIZE, as the programs take it."""

from dataclasses import dataclass

KIB = 1 << 10
MIB = 1 << 20


@dataclass(frozen=True)
class Group:
    name: str
    title: str
    ranks: int
    cases: tuple[str, ...]
    transport: str = "shm"
    raced: bool = True  # Otherwise only Tessera runs it.


def cases(name: str, *sizes: int) -> tuple[str, ...]:
    return tuple(f"{name}:{size}" for size in sizes)


TWO_RANKS = (
    *cases("latency", 0, 8, 64, 256, KIB, 4 * KIB, 16 * KIB, 64 * KIB, 256 * KIB, MIB, 4 * MIB),
    *cases("stream", 8, KIB, 16 * KIB, 256 * KIB, 4 * MIB),
    *cases("strided", 128 * KIB),
    *cases("posted", 4096),
    *cases("barrier", 0),
    *cases("bcast", 8, MIB),
    *cases("reduce", 8, MIB),
    *cases("allreduce", 8, 16 * KIB, MIB),
    *cases("allgather", 8, 256 * KIB),
    *cases("alltoall", 8, 256 * KIB),
    # Last, because over TCP two of the peers do not get through it.
    *cases("unexpected", 4096),
)
OVER_LIBFABRIC = (*cases("put", 8, 64 * KIB), *cases("get", 8, 64 * KIB), *TWO_RANKS)
RELAYS = cases("relay", KIB, 16 * KIB, 64 * KIB, 256 * KIB, MIB, 4 * MIB)
CROWDED = (
    *cases("barrier", 0),
    *cases("bcast", KIB),
    *cases("allreduce", 8, 64 * KIB),
    *cases("allgather", KIB),
    *cases("alltoall", 4 * KIB),
    *cases("halo", KIB),
)
ONE_SIDED_AND_FILES = (
    *cases("put", 8, 64 * KIB),
    *cases("get", 8, 64 * KIB),
    *cases("accumulate", 8, 64 * KIB),
    *cases("fetch_and_op", 8),
    *cases("compare_and_swap", 8),
    *cases("strided_write", 4 * MIB),
)
DEPTHS = (*cases("posted", 40, 40_000), *cases("unexpected", 40, 40_000))
# Just below, at and just above each power of two, where protocols change, and halfway between.
SWEEP = cases(
    "latency", *(size * step // 16 for size in (1 << bit for bit in range(5, 21)) for step in (15, 16, 17, 24))
)
HELLO = "hello:0"
# Each with the group and the case that it bounds.
FLOORS = {
    "cache_line:8": ("shm", "latency:8"),
    "bare_rings:8": ("shm", "latency:8"),
    f"memcpy:{4 * MIB}": ("shm", f"latency:{4 * MIB}"),
    "polled_socket:8": ("tcp", "latency:8"),
}

GROUPS = (
    Group("shm", "Shared memory, 2 ranks", 2, TWO_RANKS),
    Group("tcp", "TCP on loopback, 2 ranks", 2, TWO_RANKS, "tcp"),
    Group("ofi", "libfabric's tcp provider on loopback, 2 ranks", 2, OVER_LIBFABRIC, "ofi"),
    Group("relay", "Shared memory, 2 ranks, with fresh data", 2, RELAYS),
    Group("crowd8", "Shared memory, 8 ranks", 8, CROWDED),
    Group("crowd32", "Shared memory, 32 ranks", 32, CROWDED),
    Group("rma", "One-sided access and files, 2 ranks", 2, ONE_SIDED_AND_FILES),
    Group("hello2", "A whole job, 2 ranks", 2, (HELLO,)),
    Group("hello32", "A whole job, 32 ranks", 32, (HELLO,)),
    Group("hello128", "A whole job, 128 ranks", 128, (HELLO,), raced=False),
    Group("hello256", "A whole job, 256 ranks", 256, (HELLO,), raced=False),
    Group("depth", "Matching at two depths", 2, DEPTHS, raced=False),
    Group("sweep-shm", "Shared memory", 2, SWEEP, raced=False),
    Group("sweep-tcp", "TCP", 2, SWEEP, "tcp", raced=False),
    Group("floors", "The machine's floors", 0, tuple(FLOORS), raced=False),
)


def size_of(case: str) -> int:
    return int(case.partition(":")[2])


def size_text(size: int) -> str:
    for unit, name in ((MIB, "MiB"), (KIB, "KiB")):
        if size >= unit:
            return f"{size / unit:g} {name}"
    return f"{size} B"


def label(case: str) -> str:
    if ":" not in case:
        return case
    name, size = case.partition(":")[0], size_of(case)
    if name in ("posted", "unexpected"):
        return f"{name}, {size:,} deep"
    return name if name in ("barrier", "hello") else f"{name.replace('_', ' ')} {size_text(size)}"
