"""The outcome of each test of one build: ctest's own, and the GoogleTest and pytest tests inside those."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from xml.etree import ElementTree

_GTEST_END = re.compile(r"\[ +(OK|SKIPPED|FAILED) +\] (\S+\.[^\s,]+).* \(\d+ ms\)\r?$", re.MULTILINE)


class Outcome(Enum):
    PASSED = "OK"
    SKIPPED = "SKIPPED"
    FAILED = "FAILED"


@dataclass(frozen=True)
class Result:
    name: str  # ctest's name, Suite.Test, or tests/folder/test_file.py::test_name[parameters]
    outcome: Outcome
    output: str


@dataclass(frozen=True)
class CtestResult(Result):
    inner: tuple[Result, ...]


def _outcome(case: ElementTree.Element) -> Outcome:
    if case.find("failure") is not None or case.find("error") is not None:
        return Outcome.FAILED
    is_skipped = case.find("skipped") is not None or case.get("status") in ("disabled", "notrun")
    return Outcome.SKIPPED if is_skipped else Outcome.PASSED


def _output(case: ElementTree.Element) -> str:
    return "\n".join(f"{part.get('message', '')}\n{part.text or ''}" for part in case).strip()


def _pytest_results(report: Path) -> Iterator[Result]:
    for case in ElementTree.parse(report).iter("testcase"):
        module, name = case.get("classname", ""), case.get("name", "")
        # A file that is skipped as a whole has its own name in place of a test's.
        whole_name = f"{module.replace('.', '/')}.py::{name}" if module else f"{name.replace('.', '/')}.py"
        yield Result(whole_name, _outcome(case), _output(case))


def _gtest_results(output: str) -> Iterator[Result]:
    for end in _GTEST_END.finditer(output):
        start = output.rfind("[ RUN      ]", 0, end.start())
        yield Result(end[2], Outcome(end[1]), output[max(start, 0) : end.start()].partition("\n")[2].strip())


def read_results(build: Path) -> list[CtestResult]:
    """A second try takes the place of the first."""
    results = {}
    for report in (build / "Testing/first-try.xml", build / "Testing/second-try.xml"):
        for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
            name, output = case.get("name", ""), _output(case)
            of_pytest = build / f"Testing/pytest/{name}.xml"
            inner = _pytest_results(of_pytest) if of_pytest.exists() else _gtest_results(output)
            results[name] = CtestResult(name, _outcome(case), output, tuple(inner))
    return list(results.values())
