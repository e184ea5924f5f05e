"""What somebody who comes from Microsoft MPI types."""

from wine_tools import MPIEXEC, PREFIX, lines, sums, windows_path, wine


def test_slashes_and_microsofts_flags_start_a_job(job):
    assert lines(wine(MPIEXEC, "/N", 3, "/affinity", job, "compute")) == sums(*["Windows"] * 3)
    assert lines(wine(MPIEXEC, "-localonly", 2, job, "compute")) == sums(*["Windows"] * 2)
    assert lines(wine(MPIEXEC, "-cores", 2, "-lines", "cmd", "/c", "echo hi")) == ["[0]hi", "[1]hi"]


def test_a_variable_is_passed_on_in_any_letter_case():
    outer = (MPIEXEC, "-env", "Colour", "green")
    assert lines(wine(*outer, windows_path(MPIEXEC), "-envlist", "COLOUR", "cmd", "/c", "echo %Colour%")) == ["green"]


def test_selftest_reports_on_this_machine(tmp_path):
    result = wine(PREFIX / "bin/mpictl.exe", "selftest", "--seconds", 1, cwd=tmp_path)
    assert result.returncode == 0, result.stdout
    assert "Windows" in result.stdout and "every byte has arrived" in result.stdout
