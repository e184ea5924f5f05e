"""How scripts/test-conformance reads the suite's lists and judges an entry."""

from pathlib import Path

import pytest
from conformance.runner import complaint_about
from conformance.testlists import Entry, read_entries


def test_only_entries_that_any_mpi_can_pass_are_run(tmp_path):
    (tmp_path / "area").mkdir()
    (tmp_path / "testlist").write_text("# folders\n\narea\n")
    lines = ["plain 4 arg=-n=3", "plain 4 arg=-n=3 env=MPIR_CVAR_X=1", "pair", "huge 2 mem=64", "extended 1"]
    (tmp_path / "area/testlist").write_text("\r\n".join(lines))
    (tmp_path / "area/extended.c").write_text("MPIX_Comm_revoke(comm);")
    chosen = [str(entry) for entry, reason in read_entries(tmp_path) if not reason]
    assert chosen == ["area/plain 4 -n=3", "area/pair 2"]


@pytest.mark.parametrize(
    ("must_fail", "status", "output", "passes"),
    [
        (False, 0, " No Errors\n", True),
        (False, 1, " No Errors\n", False),
        (False, 0, "", False),
        (False, 0, "wrong sum\n No Errors\n", False),
        (True, 1, "", True),
        (True, 0, " No Errors\n", False),
        (True, 127, "symbol lookup error", False),
    ],
)
def test_an_entry_passes_only_as_the_suite_intends(must_fail, status, output, passes):
    entry = Entry(Path("program"), "2", (("resultTest", "TestStatus"),) * must_fail, "testlist")
    assert (complaint_about(entry, status, output) == "") == passes
