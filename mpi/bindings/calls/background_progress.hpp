// A blocking call may find that it need not wait. A peer that waits for one of this rank's other operations would then
// starve, however many such calls the rank made.
#pragma once

#include <cstdint>
#include <utility>

#include "mpi/bindings/handles/table.hpp"
#include "mpi/engine/progress/request.hpp"

namespace tessera::mpi::bindings {

// An answer that found its link full shows in no request, so every 256th call polls anyway.
inline constinit std::uint8_t calls_without_poll = 0;

[[gnu::always_inline]] inline void move_pending_operations() {
  if (std::exchange(progress().has_polled, false)) return;
  if (request_handles.has_any_in_use() || has_detached_work() || ++calls_without_poll == 0)
    progress().poll_in_passing();
}

}  // namespace tessera::mpi::bindings
