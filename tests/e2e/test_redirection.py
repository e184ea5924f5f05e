"""A rank's stdout is a terminal only if mpiexec's is, and MPI programs' lines do not wait for either."""

import os
import pty
import sys

import pytest
from jobs import MPIEXEC, PREFIX, Running, lines, mpiexec, run

ASK = ("sh", "-c", "[ -t 1 ] && echo terminal || echo plain")

# Each prints a line, waits for its input to end, prints another and is killed. None flushes.
C = r"""
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
int main(void) {
  printf("before\n");
  getchar();
  MPI_Init(NULL, NULL);
  printf("after\n");
  raise(SIGKILL);
}
"""
CXX = r"""
#include <mpi.h>
#include <csignal>
#include <cstdio>
#include <iostream>
int main() {
  std::ios::sync_with_stdio(false);
  std::cout << "before\n";
  std::getchar();
  MPI_Init(nullptr, nullptr);
  std::wcout << L"after\n";
  std::raise(SIGKILL);
}
"""
FORTRAN = """
program lines
  use mpi
  integer :: error
  print '(a)', 'before'
  read (*, *, iostat=error)
  call MPI_Init(error)
  write (6, '(a)') 'after'
  call kill(getpid(), 9)
end program
"""
PYTHON = f"""
import ctypes, os
print("before")
os.read(0, 1)
ctypes.CDLL({str(PREFIX / "lib/libmpi.so")!r}).MPI_Init(None, None)
print("after")
os.kill(os.getpid(), 9)
"""


def on_a_terminal(*words):
    master, slave = pty.openpty()
    with os.fdopen(master, "rb", buffering=0) as screen:
        result = mpiexec(*words, stdout=slave)
        os.write(slave, b"\n")
        os.close(slave)
        assert result.returncode == 0, result.stderr
        return screen.readline().decode().strip()


def test_ranks_write_to_a_terminal_only_if_their_output_reaches_one(tmp_path):
    assert on_a_terminal(*ASK) == "terminal"
    assert lines(mpiexec(*ASK)) == ["plain"]
    on_a_terminal("-outfile-pattern", tmp_path / "out", *ASK)
    assert (tmp_path / "out").read_text() == "plain\n"


@pytest.mark.parametrize(
    ("compiler", "name", "source"),
    [("mpicc", "p.c", C), ("mpicxx", "p.cpp", CXX), ("mpifort", "p.f90", FORTRAN), (None, "p.py", PYTHON)],
    ids=["C", "C++", "Fortran", "Python"],
)
def test_redirected_lines_arrive_at_once_and_survive_a_crash(tmp_path, monkeypatch, compiler, name, source):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    (tmp_path / name).write_text(source)
    program = [tmp_path / "p"] if compiler else [sys.executable, tmp_path / name]
    if compiler:
        if not (PREFIX / "bin" / compiler).exists():
            pytest.skip(f"this build has no {compiler}")
        lines(run(PREFIX / "bin" / compiler, name, "-o", "p", cwd=tmp_path))
    with Running(MPIEXEC, *program) as job:
        assert job.read_until("\n") == "before"
        result = job.finish()
    assert (result.returncode, result.stdout) == (137, "after\n")
