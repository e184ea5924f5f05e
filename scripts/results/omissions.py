"""Fails if a test was skipped or left out, unless .ci/expected-tests gives a reason.

python3 -m results.omissions NAME=BUILD_FOLDER...
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from .reports import CtestResult, Outcome, read_results

_LIST = Path(".ci/expected-tests")
_GTEST = re.compile(r"^TEST(?:_F|_P)?\(\s*(\w+),\s*(\w+)\s*\)", re.MULTILINE)
_PYTEST = re.compile(r"^def (test_\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Rule:
    verb: str  # needs, skips or omits
    run: str
    test: str

    def covers(self, verb: str, run: str, name: str) -> bool:
        return verb == self.verb and fnmatchcase(run, self.run) and fnmatchcase(name, self.test.replace("[", "[[]"))


def read_rules(root: Path) -> list[Rule]:
    rules = []
    for number, line in enumerate((root / _LIST).read_text(encoding="utf-8").splitlines(), 1):
        words = line.partition("#")[0].split(maxsplit=3)
        if not words:
            continue
        if len(words) != 4 or words[0] not in ("needs", "skips", "omits"):
            raise SystemExit(f"{_LIST}:{number}: expected needs, skips or omits, then a run, a test and a reason")
        rules.append(Rule(*words[:3]))
    return rules


def _written_tests(root: Path) -> Iterator[tuple[str, str]]:
    """The file and the name of each test in the sources."""
    for path in sorted((root / "tests").rglob("*")):
        file = path.relative_to(root).as_posix()
        if path.suffix == ".cpp":
            yield from ((file, ".".join(names)) for names in _GTEST.findall(path.read_text(encoding="utf-8")))
        elif path.match("test_*.py"):
            yield from ((file, f"{file}::{name}") for name in _PYTEST.findall(path.read_text(encoding="utf-8")))


def _without_parameters(name: str) -> str:
    return name.partition("[")[0] if ".py" in name else re.sub(r"^\w+/|/\w+$", "", name)


def _omissions_of_run(run: str, results: list[CtestResult], rules: list[Rule]) -> Iterator[str]:
    if not results:
        yield "it left no report"
    every = [*results, *(each for result in results for each in result.inner)]
    passed = {each.name for each in every if each.outcome is Outcome.PASSED}
    # One program runs on several numbers of ranks and on several plugins, and a test need not suit them all.
    skipped = {each.name: each for each in every if each.outcome is Outcome.SKIPPED and each.name not in passed}
    for name, result in skipped.items():
        if not any(rule.covers("skips", run, text) for rule in rules for text in (name, result.output)):
            yield f"{name} was skipped: {' '.join(result.output.split())[:200]}"
    for result in results:
        if re.search(r"\] 0 tests from 0 test suites ran", result.output):
            yield f"{result.name} ran no test"
    for rule in rules:
        if rule.verb == "needs" and fnmatchcase(run, rule.run):
            if not any(rule.covers("needs", run, name) for name in passed):
                yield f"{rule.test} was left out"


def omissions(root: Path, runs: dict[str, list[CtestResult]]) -> Iterator[str]:
    rules = read_rules(root)
    for run, results in runs.items():
        yield from (f"{run}: {each}" for each in _omissions_of_run(run, results, rules))
    seen = {_without_parameters(each.name) for results in runs.values() for result in results for each in result.inner}
    for file, name in _written_tests(root):
        is_excused = any(rule.covers("omits", "*", file) or rule.covers("omits", "*", name) for rule in rules)
        if name not in seen and file not in seen and not is_excused:
            yield f"{file}: {name.rpartition('::')[2]} was in no run"


def main() -> int:
    runs = {name: read_results(Path(build)) for name, _, build in (each.partition("=") for each in sys.argv[1:])}
    found = list(omissions(Path(), runs))
    if found:
        print(*found, f"Make these tests run, or give the reason why they cannot in {_LIST}.", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
