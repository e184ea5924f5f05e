"""Prints a pattern for the failed tests of a build, if all failed because Wine could not start a process.

python3 -m results.wine_faults BUILD_FOLDER
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

from .reports import CtestResult, Outcome, read_results

# Once in a long while Wine's CreateProcess gives ERROR_INTERNAL_ERROR.
_NOT_STARTED = re.compile(r"(cannot|could not) start [^\n]*: Internal error")


def _is_wines_fault(result: CtestResult) -> bool:
    failures = [each for each in result.inner if each.outcome is Outcome.FAILED] or [result]
    return all(_NOT_STARTED.search(each.output) for each in failures)


def main() -> int:
    failed = [each for each in read_results(Path(sys.argv[1])) if each.outcome is Outcome.FAILED]
    if not failed or not all(map(_is_wines_fault, failed)):
        return 1
    print(f"^({'|'.join(re.escape(each.name) for each in failed)})$")
    return 0


if __name__ == "__main__":
    sys.exit(main())
