"""conda-forge's PETSc for MPICH, in an untouched environment that PETSC_ENV names."""

import os
import subprocess
from pathlib import Path

import pytest
from prebuilt import PREFIX, run_job

HERE = Path(__file__).parent

each_solver = pytest.mark.parametrize(
    ("options", "solver"),
    [
        ("-ksp_type cg -pc_type hypre -ksp_rtol 1e-12", "BoomerAMG"),
        ("-ksp_type preonly -pc_type lu -pc_factor_mat_solver_type mumps", "MUMPS run parameters"),
    ],
    ids=["hypre", "mumps"],
)


@pytest.fixture(scope="module")
def conda():
    return Path(os.environ.get("PETSC_ENV") or pytest.skip("PETSC_ENV is not set")).absolute()


def check(said, solver):
    assert solver in said
    library, ranks, error = said.splitlines()[-1].split()
    assert (library, ranks) == ("Tessera", "3") and float(error) < 1e-8


@each_solver
def test_petsc4py_solves(tmp_path, conda, options, solver):
    check(run_job(tmp_path, 3, conda / "bin/python", HERE / "with_petsc4py.py", "-ksp_view", *options.split()), solver)


@each_solver
def test_c_program_compiles_and_solves(tmp_path, conda, options, solver):
    flags = [f"-I{PREFIX}/include", f"-I{conda}/include", f"-L{conda}/lib", f"-Wl,-rpath,{conda}/lib", "-lpetsc"]
    subprocess.run([PREFIX / "bin/mpicc", HERE / "petsc_poisson.c", *flags, "-o", "solve"], cwd=tmp_path, check=True)
    check(run_job(tmp_path, 3, "./solve", "-ksp_view", *options.split()), solver)
