#include "mpi/objects/errors/initial_error_handler.hpp"

#include <algorithm>

#include "protocol/job_variables.hpp"
#include "support/os/environment.hpp"
#include "support/text.hpp"

namespace tessera::mpi {

std::string_view initial_error_handler_name() {
  const std::string asked = lower_case(environment_variable(kInitialHandlerVariable).value_or(""));
  const auto* const known = std::ranges::find(kInitialHandlerNames, asked);
  return known != kInitialHandlerNames.end() ? *known : kInitialHandlerNames.front();
}

ErrorHandler& initial_error_handler() {
  const std::string_view name = initial_error_handler_name();
  if (name == "mpi_errors_return") return ErrorHandler::errors_return();
  return name == "mpi_errors_abort" ? ErrorHandler::errors_abort() : ErrorHandler::errors_are_fatal();
}

}  // namespace tessera::mpi
