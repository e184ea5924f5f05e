/* Solves Poisson's equation on a line for a known answer. PETSc's options choose the solver. */
#include <petscksp.h>
#include <string.h>

enum { kPoints = 200 };

int main(int count, char** words) {
  PetscCall(PetscInitialize(&count, &words, NULL, NULL));
  Mat matrix = NULL;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, kPoints, kPoints, 3, NULL, 2, NULL, &matrix));
  PetscInt first = 0;
  PetscInt end = 0;
  PetscCall(MatGetOwnershipRange(matrix, &first, &end));
  for (PetscInt row = first; row < end; ++row) {
    PetscCall(MatSetValue(matrix, row, row, 2, INSERT_VALUES));
    if (row > 0) PetscCall(MatSetValue(matrix, row, row - 1, -1, INSERT_VALUES));
    if (row < kPoints - 1) PetscCall(MatSetValue(matrix, row, row + 1, -1, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));

  Vec answer = NULL;
  Vec right_side = NULL;
  Vec found = NULL;
  PetscCall(MatCreateVecs(matrix, &answer, &right_side));
  PetscCall(VecDuplicate(answer, &found));
  PetscCall(VecSetRandom(answer, NULL));
  PetscCall(MatMult(matrix, answer, right_side));

  KSP solver = NULL;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
  PetscCall(KSPSetOperators(solver, matrix, matrix));
  PetscCall(KSPSetFromOptions(solver));
  PetscCall(KSPSolve(solver, right_side, found));
  PetscReal error = 0;
  PetscCall(VecAXPY(found, -1, answer));
  PetscCall(VecNorm(found, NORM_2, &error));

  static char library[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  int ranks = 0;
  PetscCallMPI(MPI_Get_library_version(library, &length));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.*s %d %g\n", (int)strcspn(library, " "), library, ranks, (double)error));
  PetscCall(PetscFinalize());
  return 0;
}
