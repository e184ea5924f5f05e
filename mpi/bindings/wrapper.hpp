// What every generated source needs.
#pragma once

#include <mpi.h>

#include <tuple>

#include "mpi/bindings/arguments.hpp"
#include "mpi/bindings/buffers.hpp"
#include "mpi/bindings/call.hpp"
#include "mpi/bindings/handles.hpp"
#include "mpi/bindings/messages.hpp"
#include "mpi/bindings/pending.hpp"
#include "mpi/bindings/profiling.hpp"
#include "mpi/bindings/status.hpp"
#include "mpi/bindings/strings.hpp"
#include "mpi/objects/communicator.hpp"
