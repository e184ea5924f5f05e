#include "strangers.hpp"

namespace tessera::shm {

bool Strangers::report_deaths(const tessera_transport_events& events) {
  is_due_ = false;
  next_look_ = Clock::now() + kInterval;
  std::vector<tessera_process> dead;
  std::erase_if(watched_, [&](const Stranger& stranger) {
    if (!MemoryFile::is_gone(stranger.locator)) return false;
    if (!stranger.link->has_peer_closed()) dead.push_back(stranger.link->name());
    return true;
  });
  // Only now, since the host may connect to others while it hears of one.
  for (const tessera_process name : dead) {
    events.failed(events.identify(events.context, name), "it has ended without MPI_Finalize");
  }
  return !dead.empty();
}

}  // namespace tessera::shm
