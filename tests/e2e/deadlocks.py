"""What mpiexec must say of each program in waiter_posix.c on four ranks, wherever they run."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = Path(__file__).with_name("waiter_posix.c")


def at(mark):
    (number,) = (n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if f"/* {mark} */" in line)
    return f"at {SOURCE.name}:{number}"


RING = "Cycle, each waiting for the next: rank 0 -> 1 -> 2 -> 3 -> 0."

# A star stands for any text within a line.
DEADLOCKS = {
    "receive_first": [
        f"ranks 0-3: MPI_Recv {at('receive')}, receiving from the next rank with tag 5 on MPI_COMM_WORLD",
        RING,
    ],
    "send_first": [f"ranks 0-3: MPI_Send {at('send')}, sending to the next rank with tag 0 *", RING, "*MPI_Sendrecv*"],
    "send_to_self": ["ranks 0-3: MPI_Ssend *, sending to itself with tag 2 *", "Cycle*: rank 0 -> 0."],
    "wrong_tag": [
        f"ranks 0, 2-3: MPI_Finalize {at('finalize')}, without rank 1",
        "Near miss: rank 1 holds a message from rank 0 with tag 7, and is waiting for tag 8.",
    ],
    "wrong_source": ["Near miss: rank 0 holds a message from rank 1 with tag 0, and is waiting for one from rank 2."],
    "wrong_communicator": [
        'rank 1: MPI_Recv *, receiving from rank 0 (3 in the communicator) with tag 0 on "back?wards"',
        'Near miss: rank 1 holds * on MPI_COMM_WORLD, and is waiting on "back?wards".',
    ],
    "skipped_barrier": [f"ranks 0-1, 3: MPI_Barrier {at('barrier')}, on MPI_COMM_WORLD, without rank 2"],
    "crossed_collectives": [
        "rank 0: MPI_Barrier *, on a communicator of 4 ranks, without ranks 1-3",
        "ranks 1-3: MPI_Allreduce *, on MPI_COMM_WORLD, without rank 0",
        "They are in different collective calls.*",
    ],
    "wrong_root": ["rank*: MPI_Bcast *", "They are in the same collective call, so its root *"],
    "probe_anyone": ["ranks 0-3: MPI_Probe *, receiving from any rank with any tag on MPI_COMM_WORLD"],
    "wait_for_any": ["ranks 0-3: MPI_Waitany *, receiving from the next rank with tag 1 and sending to * with tag 2 *"],
    "lone_ibarrier": ["rank 0: MPI_Wait *, in a collective with *", "ranks 1-3: MPI_Finalize *, without rank 0"],
    "held_lock": ["rank 1: MPI_Win_*lock *", "ranks 0, 2-3: MPI_Barrier *, without rank 1"],
    "threads_all_wait": ["ranks 0-3: MPI_Recv *; another thread: MPI_Recv *", RING],
    "parent_and_child": [
        "rank 0 of spawned job 1: MPI_Recv *, receiving from rank 0 with tag 0 on MPI_COMM_PARENT",
        "Cycle*: rank 0 -> rank 0 of spawned job 1 -> rank 0.",
    ],
    "child_has_ended": [
        "rank 0 of spawned job 1: MPI_Finalize *",
        "Near miss: rank 0 holds * with tag 1, * for tag 2.",
    ],
}

LIVE = [
    "awaits_a_connection",
    "computes",
    "has_a_slow_child",
    "holds_a_lock",
    "lingers_before_finalize",
    "passes_a_token",
    "polls",
    "reduces_slowly",
    "sleeps",
    "threads_one_sends_late",
]


def run_all(run):
    """They mostly sleep, so they run side by side."""
    names = [*LIVE, *DEADLOCKS]
    with ThreadPoolExecutor(len(names)) as pool:
        return dict(zip(names, pool.map(run, names)))


def assert_says(text, *patterns):
    for pattern in patterns:
        assert re.search("^ *" + ".*".join(map(re.escape, pattern.split("*"))) + "$", text, re.MULTILINE), text


def assert_explained(name, result):
    assert result.returncode == 1, result
    assert result.stderr.count("deadlock: every rank is waiting") == 1, result.stderr
    assert_says(result.stderr, *DEADLOCKS[name])


def assert_left_alone(result):
    assert (result.returncode, result.stderr) == (0, "")
