#pragma once

#include "mpi/objects/communicators/service_interfaces.hpp"
#include "mpi/objects/errors/error_handler.hpp"

namespace tessera::mpi {

enum class ThreadLevel { single, funneled, serialized, multiple };

// As the standard spells it, such as "MPI_THREAD_SINGLE".
const char* thread_level_name(ThreadLevel level);

// mpi/objects/lifecycle.hpp opens and closes them.
class Session final : public ErrorScope {
 public:
  Session(ErrorHandler& handler, ThreadLevel level) : ErrorScope(ObjectKind::session, handler), thread_level(level) {}

  const ThreadLevel thread_level;
  Ref<SendBuffer> send_buffer;
};

}  // namespace tessera::mpi
