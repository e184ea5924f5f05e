"""A ScaLAPACK driver is timed only if it solved every problem."""

import pytest
from race.prebuilt import checked_megaflops

SUMMARY = "Finished      2 tests, with the following results:\n"


def row(megaflops, verdict):
    return f"WALL   200   200   4     4    4    1    2     0.01     0.00 {megaflops:8.2f} {verdict}\n"


def test_every_problem_gives_its_speed():
    assert checked_megaflops("xdlu", row(700, "PASSED") + row(900, "PASSED") + SUMMARY) == [700, 900]


@pytest.mark.parametrize(
    "rest",
    [row(900, "FAILED") + SUMMARY, row(900, "BYPASS") + SUMMARY, "Unable to perform LU\n" + SUMMARY, ""],
    ids=["failed", "unchecked", "skipped", "cut short"],
)
def test_a_problem_that_did_not_pass_is_reported(rest):
    with pytest.raises(SystemExit, match="xdlu passed 1 of") as report:
        checked_megaflops("xdlu", row(700, "PASSED") + rest)
    assert rest in str(report.value)
