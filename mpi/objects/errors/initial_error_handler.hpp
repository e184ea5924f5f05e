// The handler that the predefined communicators start with, and that hears of errors outside the world model.
#pragma once

#include <string_view>

#include "mpi/objects/errors/error_handler.hpp"

namespace tessera::mpi {

inline constexpr const char* kInitialHandlerKey = "mpi_initial_errhandler";

std::string_view initial_error_handler_name();
ErrorHandler& initial_error_handler();

}  // namespace tessera::mpi
