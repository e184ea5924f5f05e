// Open MPI's C++ bindings, on two ranks.
#include <mpi.h>

#include <cstdio>

static void subtract(const void* in, void* inout, int, const MPI::Datatype& type) {
  *static_cast<int*>(inout) = *static_cast<const int*>(in) - *static_cast<int*>(inout) + type.Get_size();
}

int main() {
  MPI::Init();
  const MPI::Comm& world = MPI::COMM_WORLD;
  int value = 10 - 7 * world.Get_rank();
  MPI::Op op;
  op.Init(subtract, false);
  world.Allreduce(MPI::IN_PLACE, &value, 1, MPI::INT, op);
  MPI::Datatype pair = MPI::DOUBLE.Create_contiguous(2);
  const int bytes = pair.Get_size();
  pair.Free();
  if (world.Get_rank() == 0) std::printf("%d %d %d\n", value, bytes, pair == MPI::DATATYPE_NULL);
  MPI::Finalize();
}
