// MPICH's generalized requests, which make their progress when a wait or a test polls them.
#include <vector>

#include "mpi/bindings/areas/extensions.hpp"
#include "mpi/bindings/areas/point_to_point.hpp"
#include "mpi/bindings/arguments/callbacks.hpp"

namespace tessera::mpi::bindings {
namespace {

// MPICH has no call that frees one. Never destroyed: a program's exit handlers may still call MPI.
std::vector<RequestClass>& request_classes() {
  static auto* const classes = new std::vector<RequestClass>;
  return *classes;
}

}  // namespace

MPIX_Grequest_class add_request_class(const RequestClass& functions) {
  request_classes().push_back(functions);
  return static_cast<MPIX_Grequest_class>(request_classes().size());
}

RequestClass request_class(MPIX_Grequest_class number) {
  if (number < 1 || number > std::ssize(request_classes())) {
    reject(ErrorClass::arg, "greq_class", number, "is not from MPIX_Grequest_class_create");
  }
  return request_classes()[static_cast<std::size_t>(number - 1)];
}

Ref<Request> start_polled_request(const RequestClass& functions, void* state) {
  const auto request = make_ref<GeneralizedRequest>(to_query_function(functions.query, state, "query_fn"),
                                                    to_free_function(functions.free, state, "free_fn"),
                                                    to_cancel_function(functions.cancel, state, "cancel_fn"));
  if (functions.poll != nullptr) {
    request->set_poll([poll = functions.poll, state] {
      MPI_Status status{};
      check_callback(poll(state, &status), "poll function");
    });
  }
  return held_until_declared_complete(request);
}

}  // namespace tessera::mpi::bindings
