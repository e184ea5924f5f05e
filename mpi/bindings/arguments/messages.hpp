// The handles of matched messages. MPI_MESSAGE_NO_PROC stands for no object.
#pragma once

#include "mpi/bindings/handles/table.hpp"
#include "mpi/engine/protocol/unexpected.hpp"

namespace tessera::mpi::bindings {

inline Message* to_matched(MPI_Message handle, const char* name) {
  return handle == MPI_MESSAGE_NO_PROC ? nullptr : &message_handles.object<Message>(handle, name);
}

inline MPI_Message from_matched(const Ref<Message>& message) {
  return message ? message_handles.publish<MPI_Message>(message) : MPI_MESSAGE_NO_PROC;
}

inline Object* owner_of_message(MPI_Message handle) {
  const auto* const message = message_handles.find<Message>(handle);
  return message != nullptr ? message->owner.get() : nullptr;
}

}  // namespace tessera::mpi::bindings
