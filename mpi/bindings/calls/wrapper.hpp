// What every generated source needs.
#pragma once

#include <mpi.h>

#include <tuple>

#include "mpi/bindings/arguments/buffers.hpp"
#include "mpi/bindings/arguments/messages.hpp"
#include "mpi/bindings/arguments/numbers.hpp"
#include "mpi/bindings/arguments/status.hpp"
#include "mpi/bindings/arguments/strings.hpp"
#include "mpi/bindings/calls/background_progress.hpp"
#include "mpi/bindings/calls/call.hpp"
#include "mpi/bindings/calls/profiling.hpp"
#include "mpi/bindings/handles/table.hpp"
#include "mpi/objects/communicator.hpp"
