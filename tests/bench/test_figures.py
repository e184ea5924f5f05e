"""How the races' samples become the figures that the docs quote."""

from race.report import table
from race.samples import Sample, medians_of

NEAR, DISTANT = 0.02, 0.1


def taken(hand_over, *times):
    return [Sample(time, hand_over, hand_over) for time in times]


def test_samples_are_compared_only_with_those_of_the_same_distance():
    race = {"A": taken(NEAR, 1, 9, 2) + taken(DISTANT, 30), "B": taken(NEAR, 4) + taken(DISTANT, 50, 70)}
    assert medians_of({"shm": {"case": race}}) == {
        "shm": {"case": {"A": 2, "B": 4}},
        "shm-distant": {"case": {"A": 30, "B": 60}},
    }


def test_one_stray_hand_over_does_not_part_cores_that_never_moved():
    steady = [Sample(time, 0.08 + time / 1000, 0.08 + time / 1000) for time in range(1, 61)]
    assert medians_of({"shm": {"case": {"A": [*steady, Sample(0, 0.03, 0.03)]}}}) == {"shm": {"case": {"A": 30}}}


def test_a_stray_hand_over_does_not_hide_that_the_cores_moved():
    race = {"A": taken(NEAR, *[1] * 30) + taken(DISTANT, *[3] * 10) + taken(NEAR / 10, 1)}
    assert medians_of({"shm": {"case": race}}) == {"shm": {"case": {"A": 1}}, "shm-distant": {"case": {"A": 3}}}


def test_a_sample_during_which_the_cores_moved_counts_nowhere():
    race = {"A": [*taken(NEAR, 1), Sample(50, NEAR, DISTANT), Sample(50, DISTANT, NEAR)]}
    assert medians_of({"shm": {"case": race}}) == {"shm": {"case": {"A": 1}}}


def test_a_case_is_left_out_at_a_distance_that_one_finisher_never_met():
    race = {"A": taken(NEAR, 1) + taken(DISTANT, 3), "B": taken(DISTANT, 2)}
    assert medians_of({"shm": {"case": race}}) == {"shm-distant": {"case": {"A": 3, "B": 2}}}


def test_a_peer_that_never_finishes_leaves_the_others_their_race():
    assert medians_of({"tcp": {"case": {"A": taken(NEAR, 1), "B": []}}}) == {"tcp": {"case": {"A": 1}}}


def test_samples_without_hand_overs_are_all_kept():
    assert medians_of({"hello2": {"case": {"A": [Sample(1), Sample(3)]}}}) == {"hello2": {"case": {"A": 2}}}


def test_the_ratio_is_to_the_best_peer_and_never_to_another_tessera():
    lines = table("Title", {"latency:8": {"Tessera": 3, "Tessera old": 1, "Intel": 2, "MPICH": 6}})
    assert "| latency 8 B | 3.00 | 1.00 | 2.00 | 6.00 | **1.50** |" in lines


def test_one_rout_does_not_carry_the_mean():
    lines = table("Title", {"posted:40": {"Tessera": 1, "Intel": 100}, "barrier:0": {"Tessera": 1, "Intel": 1}})
    assert "Geometric mean 0.50; worst 1.00 (barrier)." in lines
