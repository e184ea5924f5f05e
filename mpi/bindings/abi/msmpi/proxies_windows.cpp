// What Microsoft's static Fortran libraries call. They give a callback a proxy, which calls it as Fortran expects.
// One that was made through our own Fortran entry points is called in that way already, and keeps doing without.
#include <cstdlib>

#include "mpi/bindings/handles/keyvals.hpp"
#include "mpi/engine/progress/lock.hpp"
#include "mpi/services/point_to_point/generalized_request.hpp"

namespace tessera::mpi::bindings {
namespace {

template <class Callback, class Function>
void set_proxy(Function& function, decltype(Callback::proxy) proxy) {
  if (auto* const callback = function.template target<Callback>()) callback->proxy = proxy;
}

}  // namespace

extern "C" {

// On x64, C and Fortran pass the arguments of operations and error handlers alike.
void proxy_is_needless() {}

TESSERA_MPI_API void MPIR_Keyval_set_proxy(int keyval, decltype(KeyvalProxies::copy) copy,
                                           decltype(KeyvalProxies::erase) erase) {
  const EngineLock lock;
  if (KeyvalProxies* const proxies = proxies_of(keyval)) *proxies = {copy, erase};
}

TESSERA_MPI_API void MPIR_Grequest_set_proxy(MPI_Request handle, decltype(QueryCallback::proxy) query,
                                             decltype(FreeCallback::proxy) free,
                                             decltype(CancelCallback::proxy) cancel) {
  const EngineLock lock;
  auto* const request = dynamic_cast<GeneralizedRequest*>(request_handles.find<Request>(handle));
  if (request == nullptr) return;
  auto [on_query, on_free, on_cancel] = request->callbacks();
  set_proxy<QueryCallback>(on_query, query);
  set_proxy<FreeCallback>(on_free, free);
  set_proxy<CancelCallback>(on_cancel, cancel);
}

TESSERA_MPI_API void* MPIR_Malloc(std::size_t bytes) { return std::malloc(bytes); }
TESSERA_MPI_API void MPIR_Free(void* memory) { std::free(memory); }

TESSERA_MPI_API int MPIR_Error(int code, const char* /*function*/) {
  PMPI_Comm_call_errhandler(MPI_COMM_WORLD, code);
  return code;
}
}

}  // namespace tessera::mpi::bindings
