#include "mpi/bindings/calls/call.hpp"

#include "mpi/bindings/errors/codes.hpp"
#include "mpi/bindings/handles/table.hpp"
#include "mpi/bindings/tools/events.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/objects/communicator.hpp"
#include "mpi/objects/errors/initial_error_handler.hpp"
#include "protocol/job_variables.hpp"
#include "support/os/environment.hpp"

namespace tessera::mpi::bindings {
namespace {

// A user's handler is given the null handle for it.
class NullFile final : public ErrorScope {
 public:
  NullFile() : ErrorScope(ObjectKind::file, ErrorHandler::errors_return()) {}
};

CodedError current_error() {
  const std::exception_ptr failure = std::current_exception();
  if (failure == nullptr) throw;  // not ours to stop, such as the cancellation of a thread
  return coded(failure);
}

// Since MPI 4.0 it is MPI_COMM_SELF that hears of errors on no object. Older programs set only MPI_COMM_WORLD's
// handler.
ErrorScope* scope_of_last_resort() {
  Communicator* const self = world_model.self;
  const bool is_default = self == nullptr || self->error_handler().action == ErrorHandler::Action::fatal;
  return is_default ? world_model.world : self;
}

// Programs built for MPICH may set MPI_COMM_WORLD's handler after they have made their communicators and windows.
bool follows_world(const ErrorScope& scope) {
  const bool may_follow = scope.kind() == ObjectKind::communicator || scope.kind() == ObjectKind::window;
  return abi::kFollowsWorldHandler && may_follow && !scope.is_handler_chosen() && world_model.world != nullptr;
}

[[noreturn]] void end_job(const char* call, const CodedError& error) {
  const std::string rank =
      is_engine_running() ? std::to_string(job().rank) : environment_variable(kRankVariable).value_or("0");
  const int error_class = code_of(error.error_class());
  abort_job(error_class != MPI_SUCCESS ? error_class : MPI_ERR_OTHER,
            fmt::format("rank {} failed in {}: {} ({})", rank, call, error.what(), name_of_code(error.code())));
}

int handle(const char* call, const CodedError& error, ErrorHandler* handler, ErrorScope* scope) {
  const Ref<ErrorHandler> kept(handler);
  raise_error_event(code_of(error.error_class()));
  if (kept->action == ErrorHandler::Action::fatal || kept->action == ErrorHandler::Action::abort) {
    end_job(call, error);
  }
  if (kept->action == ErrorHandler::Action::call) return kept->callback(scope, error.code());
  return error.code();
}

}  // namespace

int Call::fail(Object* scope) const {
  const CodedError error = current_error();
  auto* blamed = static_cast<ErrorScope*>(error.owner() != nullptr ? error.owner() : scope);
  if (blamed == nullptr) blamed = scope_of_last_resort();
  if (blamed == nullptr) return handle(name_, error, &initial_error_handler(), nullptr);
  if (follows_world(*blamed)) blamed = world_model.world;
  return handle(name_, error, &blamed->error_handler(), blamed == &null_file_scope() ? nullptr : blamed);
}

int Call::fail(ErrorHandler* handler) const {
  return handler != nullptr ? handle(name_, current_error(), handler, nullptr) : fail();
}

void Call::raise(ErrorScope& scope, int code) const {
  const CodedError error(code, "the program raised an error");
  handle(name_, error, &scope.error_handler(), &scope == &null_file_scope() ? nullptr : &scope);
}

void reject_outside_mpi() {
  mpi::fail(ErrorClass::other, "it was called {}",
            world_model.was_finalized ? "after MPI_Finalize" : "before MPI_Init");
}

ErrorScope& null_file_scope() {
  static auto* const scope = new NullFile;
  return *scope;
}

ErrorScope* file_scope(MPI_File handle) {
  auto* const file = file_handles.find<ErrorScope>(handle);
  return file != nullptr ? file : &null_file_scope();
}

}  // namespace tessera::mpi::bindings
