#include "manager/mpiexec/pmi/announcements.hpp"

namespace tessera::manager {

bool Announcements::hear(std::int32_t process, const pmi::Message& line) {
  const std::string key(line.text("key").value_or(""));
  if (line.command() == pmi::kAnnounce) {
    announced_.insert_or_assign(key, line);
  } else if (line.command() == pmi::kSubscribe) {
    subscribers_.emplace(key, process);
  } else {
    return false;
  }
  if (const auto announcement = announced_.find(key); announcement != announced_.end()) {
    while (const auto subscriber = subscribers_.extract(key)) tell_rank_(subscriber.mapped(), announcement->second);
  }
  return true;
}

}  // namespace tessera::manager
