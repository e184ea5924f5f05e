#include <mpi.h>

#include <cstdio>

int main() {
  MPI_Init(nullptr, nullptr);
  long double sum = 1.5;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  std::puts(sum == 3 ? "passed" : "wrong");
  return MPI_Finalize();
}
