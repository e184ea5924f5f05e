#include "strangers.hpp"

namespace tessera::shm {

void Strangers::add(Link& link, std::string_view locator) {
  std::erase_if(watched_, [](const Stranger& stranger) {
    if (!stranger.link->has_peer_closed()) return false;
    stranger.link->retire();
    return true;
  });
  watched_.push_back({&link, std::string(locator)});
}

bool Strangers::report_deaths(Receiver& receiver, const tessera_transport_events& events) {
  is_due_ = false;
  next_look_ = Clock::now() + kInterval;
  std::vector<tessera_process> dead;
  std::erase_if(watched_, [&](const Stranger& stranger) {
    if (!stranger.link->has_peer_closed() && !MemoryFile::is_gone(stranger.locator)) return false;
    if (!stranger.link->has_peer_closed()) dead.push_back(stranger.link->name());
    stranger.link->retire();
    return true;
  });
  // Only now, since the host may connect to others while it hears of one.
  for (const tessera_process name : dead) {
    receiver.dismiss(name);
    events.failed(events.identify(events.context, name), "it has ended without MPI_Finalize");
  }
  return !dead.empty();
}

}  // namespace tessera::shm
