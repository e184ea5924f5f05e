"""CMake's find_package(MPI), the compiler wrappers, and Fortran."""

import shlex
import shutil
import subprocess

import pytest
from wine_tools import HERE, MINGW, MPIEXEC, PREFIX, PROBE, lines, run, sums, windows_path, wine

GFORTRAN = MINGW.replace("gcc", "gfortran")
FORTRAN_FLAGS = [f"-I{PREFIX}/include/msmpi", f"-L{PREFIX}/lib", "-lmsmpi", "-lmsmpifec"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """With only the variables that the installer sets."""
    folder = tmp_path_factory.mktemp("project")
    variables = {"MSMPI_BIN": f"{PREFIX}/bin", "MSMPI_INC": f"{PREFIX}/include/msmpi", "MSMPI_LIB64": f"{PREFIX}/lib"}
    variables |= {"CC": MINGW, "CXX": MINGW.replace("gcc", "g++"), "FC": GFORTRAN}
    # The others keep this Linux's own MPI out of it.
    options = [
        "-DCMAKE_SYSTEM_NAME=Windows",
        "-DMPI_SKIP_COMPILER_WRAPPER=ON",
        "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON",
    ]
    lines(run("cmake", "-S", HERE / "msmpi", "-B", folder, "-G", "Ninja", *options, env=variables))
    lines(run("cmake", "--build", folder))
    for language_library in ("libgfortran-5.dll", "libquadmath-0.dll", "libgcc_s_seh-1.dll", "libwinpthread-1.dll"):
        shutil.copy(lines(run(GFORTRAN, f"-print-file-name={language_library}"))[0], folder)
    return folder


def test_cmake_finds_every_form_of_fortran(project):
    cache = (project / "CMakeCache.txt").read_text()
    for form in ("F77_HEADER", "F90_MODULE", "F08_MODULE"):
        assert f"MPI_RESULT_Fortran_test_mpi_{form}:INTERNAL=TRUE" in cache


def test_cmakes_c_program_runs(project):
    assert lines(wine(MPIEXEC, "-n", 2, project / "in_c.exe", "compute")) == sums("Windows", "Windows")


@pytest.mark.parametrize("name", ["in_cxx", "header", "module", "sections"])
def test_cmakes_other_programs_run(project, name):
    assert {line.strip() for line in lines(wine(MPIEXEC, "-n", 2, f"{name}.exe", cwd=project))} == {"passed"}


def compile_fortran(folder, source, *flags):
    command = [GFORTRAN, "-ffree-form", "-xf95", "-", "-xnone", *flags]
    return subprocess.run(command, input=source, text=True, cwd=folder, capture_output=True)


IN_PLACE = """
subroutine add_up(total)
  include 'mpif.h'
  integer total, code
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, code)
end
"""


def test_fortran_dll_has_an_in_place_of_its_own(project):
    lines(compile_fortran(project, IN_PLACE, "-shared", "-o", "add.dll", *FORTRAN_FLAGS))
    main = (
        "use mpi_f08\ninteger :: n = 21\ncall MPI_Init()\ncall add_up(n)\nprint '(i0)', n\ncall MPI_Finalize()\nend\n"
    )
    lines(compile_fortran(project, main, "add.dll", "-o", "host.exe", *FORTRAN_FLAGS))
    assert lines(wine(MPIEXEC, "-n", 2, project / "host.exe")) == ["42", "42"]


def test_fortran_does_not_link_without_the_library_that_knows_in_place(tmp_path):
    result = compile_fortran(tmp_path, IN_PLACE, "-shared", *FORTRAN_FLAGS[:-1])
    assert result.returncode != 0 and "mpi_allreduce_" in result.stderr


def test_wrapper_shows_a_command_that_builds(tmp_path):
    shown = lines(wine(PREFIX / "bin/mpifort.exe", "-show", f"-fc={GFORTRAN}", "-shared", "add.f90"))[0]
    (tmp_path / "add.f90").write_text(IN_PLACE)
    lines(run(*shlex.split(shown.replace("Z:/", "/")), cwd=tmp_path))
    assert "-fallow-argument-mismatch" in shown and (tmp_path / "a.exe").exists()


def test_wrapper_runs_the_compiler_and_passes_its_status_on():
    assert wine(PREFIX / "bin/mpicxx.exe", 7, "-c", env={"MPICH_CXX": windows_path(PROBE)}).returncode == 7
    missing = wine(PREFIX / "bin/mpicc.exe", "-cc=absent", "pi.c")
    assert missing.returncode == 127 and '"absent"' in missing.stderr and "MPICH_CC" in missing.stderr
