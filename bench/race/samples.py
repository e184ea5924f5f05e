"""Takes medians, of samples that were timed with the cores about equally far apart."""

from math import inf, sqrt
from statistics import median
from typing import NamedTuple

# Appended to the name of a group.
DISTANT = "-distant"
# Cores that share no cache take at least this many times as long over a hand-over as near ones.
DISTANT_FACTOR = 3


class Sample(NamedTuple):
    microseconds: float
    hand_over_before: float = 0
    hand_over_after: float = 0


Samples = dict[str, dict[str, dict[str, list[Sample]]]]  # By group, case and contender.
Medians = dict[str, dict[str, dict[str, float]]]  # Microseconds, by the same.


def distant_from(hand_overs: list[float]) -> float:
    """The shortest hand-over that counts as distant. The twentieth at either end is taken for strays."""
    ordered = sorted(filter(None, hand_overs)) or [1]
    rare = len(ordered) // 20
    near, distant = ordered[rare], ordered[-1 - rare]
    return sqrt(near * distant) if distant >= DISTANT_FACTOR * near else inf


def medians_of(samples: Samples) -> Medians:
    """A sample is dropped if the cores moved apart or together meanwhile.

    A case is left out at a distance that has no sample of one of its finishers, since that one might be the best.
    """
    races = [
        (group, case, {name: taken for name, taken in by_name.items() if taken})
        for group, cases in samples.items()
        for case, by_name in cases.items()
    ]
    everyones = [sample for *_, by_name in races for taken in by_name.values() for sample in taken]
    limit = distant_from([time for _, *both in everyones for time in both])
    medians: Medians = {}
    for group, case, by_name in races:
        near = {name: [time for time, *both in taken if max(both) < limit] for name, taken in by_name.items()}
        distant = {name: [time for time, *both in taken if min(both) >= limit] for name, taken in by_name.items()}
        for key, times in ((group, near), (group + DISTANT, distant)):
            if times and all(times.values()):
                medians.setdefault(key, {})[case] = {name: median(each) for name, each in times.items()}
    return medians
