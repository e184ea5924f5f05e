"""Solves Poisson's equation on a square for a known answer. PETSc's options choose the solver."""

import sys

import petsc4py
from mpi4py import MPI

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402

SIDE = 40

matrix = PETSc.Mat().createAIJ(SIDE * SIDE, nnz=(5, 4))
for row in range(*matrix.getOwnershipRange()):
    y, x = divmod(row, SIDE)
    matrix[row, row] = 4
    for near_y, near_x in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
        if 0 <= near_y < SIDE and 0 <= near_x < SIDE:
            matrix[row, near_y * SIDE + near_x] = -1
matrix.assemble()

answer, right_side = matrix.createVecs()
answer.setRandom()
matrix.mult(answer, right_side)
found = answer.duplicate()
solver = PETSc.KSP().create()
solver.setOperators(matrix)
solver.setFromOptions()
solver.solve(right_side, found)
PETSc.Sys.Print(MPI.Get_library_version().split()[0], PETSc.COMM_WORLD.size, (found - answer).norm())
