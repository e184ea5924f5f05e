"""What .ci/run concludes from the reports of a real ctest, in a small project."""

import subprocess
import sys

import pytest

NOT_STARTED = 'mpiexec: rank 0 could not start "job.exe": Internal error.'


class Project:
    def __init__(self, root):
        self.root = root
        self.entries = []
        for folder in ("tests", ".ci", "build"):
            (root / folder).mkdir()

    def add(self, name, *command, properties=""):
        self.entries.append(f"add_test({name} {' '.join(f'[=[{word}]=]' for word in command)})")
        if properties:
            self.entries.append(f"set_tests_properties({name} PROPERTIES {properties})")

    def add_gtest(self, name, verdict, message=""):
        (self.root / "tests/unit_test.cpp").write_text("TEST(Suite, Promise) {}\n")
        lines = f"[ RUN      ] Suite.Promise\n{message}\n[  {verdict} ] Suite.Promise (0 ms)"
        self.add(name, sys.executable, "-c", f"print({lines!r}); exit({verdict == 'FAILED'})")

    def add_pytest(self, name, *bodies):
        source = self.root / f"tests/test_{name}.py"
        source.write_text("import pytest\n" + "".join(f"def test_{n}(): {body}\n" for n, body in enumerate(bodies)))
        report = f"--junitxml={self.root}/build/Testing/pytest/{name}.xml"
        self.add(name, sys.executable, "-m", "pytest", source, f"--rootdir={self.root}", report)

    def ask(self, module, argument, rules=""):
        (self.root / ".ci/expected-tests").write_text(rules)
        (self.root / "build/CTestTestfile.cmake").write_text("\n".join(self.entries))
        ctest = ["ctest", "--output-junit", "Testing/first-try.xml"]
        subprocess.run(ctest, cwd=self.root / "build", capture_output=True)
        command = [sys.executable, "-B", "-m", f"results.{module}", argument]
        result = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        assert result.stderr == ""
        return result.returncode, result.stdout.splitlines()

    def omissions(self, rules=""):
        status, lines = self.ask("omissions", "release=build", rules)
        assert (status != 0) == bool(lines)
        return lines[:-1]

    def second_try(self):
        status, lines = self.ask("wine_faults", "build")
        assert (status == 0) == bool(lines)
        return lines


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_skip_of_ctest_needs_a_reason(project):
    project.add("absent", "false", properties="SKIP_RETURN_CODE 1")
    project.add("disabled", "true", properties="DISABLED ON")
    assert sorted(line.split()[1] for line in project.omissions()) == ["absent", "disabled"]
    assert project.omissions("skips release absent why\nskips * dis* why") == []


def test_a_skip_of_googletest_needs_a_reason_unless_the_test_passes_elsewhere(project):
    project.add_gtest("one-rank", "SKIPPED", "it needs two ranks")
    assert project.omissions("skips windows Suite.* why") == ["release: Suite.Promise was skipped: it needs two ranks"]
    project.add_gtest("two-ranks", "OK")
    assert project.omissions() == []


def test_a_skip_of_pytest_needs_a_reason(project):
    project.add_pytest("some", "pass", "pytest.skip('needs root')")
    [line] = project.omissions()
    assert line.startswith("release: tests/test_some.py::test_1 was skipped: needs root")
    assert project.omissions("skips release *needs?root* why") == []


def test_a_test_that_is_in_no_run_is_missed(project):
    project.add("other", "true")
    (project.root / "tests/test_lost.py").write_text("def test_lost(): pass\n")
    (project.root / "tests/lost.cpp").write_text("TEST_F(Suite,\n       Lost) {}\n")
    assert project.omissions("needs release three-nodes why") == [
        "release: three-nodes was left out",
        "tests/lost.cpp: Suite.Lost was in no run",
        "tests/test_lost.py: test_lost was in no run",
    ]
    assert project.omissions("omits * tests/*lost* why") == []


def test_wines_failure_to_start_a_process_earns_a_second_try(project):
    project.add("fine", "true")
    project.add_gtest("units", "FAILED", NOT_STARTED)
    assert project.second_try() == ["^(units)$"]


def test_another_failure_beside_wines_earns_none(project):
    project.add_pytest("jobs", f"raise OSError({NOT_STARTED!r})", "assert 1 + 1 == 3")
    assert project.second_try() == []
