#include "foreign_peers.hpp"

namespace tessera::shm {

void ForeignPeers::add(const Link& link, std::string_view locator) {
  watched_[link.name()] = {&link, std::string(locator)};
}

// Only the look for deaths takes system calls. A process sets `is_closed` before its file goes, so that is read last.
std::vector<ForeignPeers::Ended> ForeignPeers::find_ended() {
  const bool looks_for_deaths = is_check_due();
  if (looks_for_deaths) next_check_ = Clock::now() + kInterval;
  std::vector<Ended> ended;
  for (const auto& [name, peer] : watched_) {
    const bool is_gone = looks_for_deaths && MemoryFile::is_gone(peer.locator);
    const bool has_closed = peer.link->has_peer_closed();
    if (is_gone || has_closed) ended.push_back({name, has_closed});
  }
  return ended;
}

}  // namespace tessera::shm
