// What Open MPI's C library has besides the standard's functions and the predefined objects.
#include <mpi.h>

#include <cstring>

#include "mpi/bindings/abi/openmpi/cxx_object.hpp"
#include "mpi/bindings/arguments/callbacks.hpp"
#include "mpi/engine/progress/lock.hpp"

namespace tessera::mpi::bindings {
namespace {

[[gnu::constructor]] void follow_open_mpis_reductions() { Operation::takes_bytes_as_integers = true; }

}  // namespace

extern "C" {

int copy_attribute(void* /*holder*/, int /*keyval*/, void* /*state*/, void* value, void* copy, int* flag) {
  std::memcpy(copy, &value, sizeof value);
  *flag = 1;
  return MPI_SUCCESS;
}

int copy_no_attribute(void* /*holder*/, int /*keyval*/, void* /*state*/, void* /*value*/, void* /*copy*/, int* flag) {
  *flag = 0;
  return MPI_SUCCESS;
}

int delete_no_attribute(void* /*holder*/, int /*keyval*/, void* /*value*/, void* /*state*/) { return MPI_SUCCESS; }

using CxxUserFunction = void(const void* in, void* inout, int length, const CxxObject& datatype);

// MPI::Op::Init makes an operation with a placeholder for its function, and then calls this.
TESSERA_MPI_API void ompi_op_set_cxx_callback(MPI_Op op, CxxUserFunction* function) {
  const EngineLock lock;
  auto* const operation = op_handles.find<Operation>(op);
  if (operation == nullptr || operation->is_predefined()) return;
  operation->set_function([function](const void* in, void* inout, std::int64_t count, const Datatype& type) {
    const LentHandle<MPI_Datatype> lent(datatype_handles, &type);
    function(in, inout, narrowed<int>(count, "count"), {datatype_vtable + kVtableHeader, lent.get()});
  });
}
}

}  // namespace tessera::mpi::bindings

#define TESSERA_PREDEFINED_CALLBACKS(prefix)                                   \
  [[gnu::alias("copy_attribute")]] MPIR_Copy_function prefix##DUP_FN;          \
  [[gnu::alias("copy_no_attribute")]] MPIR_Copy_function prefix##NULL_COPY_FN; \
  [[gnu::alias("delete_no_attribute")]] MPIR_Delete_function prefix##NULL_DELETE_FN;

extern "C" {
TESSERA_PREDEFINED_CALLBACKS(OMPI_C_MPI_)
TESSERA_PREDEFINED_CALLBACKS(OMPI_C_MPI_COMM_)
TESSERA_PREDEFINED_CALLBACKS(OMPI_C_MPI_TYPE_)
TESSERA_PREDEFINED_CALLBACKS(OMPI_C_MPI_WIN_)
}
