#include "mpi/objects/errors/error_handler.hpp"

#include <array>

#include "mpi/base/error.hpp"

namespace tessera::mpi {

const char* kind_name(ObjectKind kind) {
  static constexpr std::array kNames{"communicator", "datatype", "window", "file", "session"};
  return kNames.at(static_cast<std::size_t>(kind));
}

// The predefined handlers are never destroyed, since a program may call MPI from its exit handlers.
ErrorHandler& ErrorHandler::errors_are_fatal() {
  static auto* const handler = new ErrorHandler(Action::fatal);
  return *handler;
}

ErrorHandler& ErrorHandler::errors_abort() {
  static auto* const handler = new ErrorHandler(Action::abort);
  return *handler;
}

ErrorHandler& ErrorHandler::errors_return() {
  static auto* const handler = new ErrorHandler(Action::return_code);
  return *handler;
}

void ErrorHandler::check_serves(ObjectKind kind) const {
  if (action == Action::call && kind != kind_) {
    fail(ErrorClass::arg, "the error handler was made for a {}, not for a {}", kind_name(kind_), kind_name(kind));
  }
}

}  // namespace tessera::mpi
