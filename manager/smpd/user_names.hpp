#pragma once

#include <map>
#include <memory>
#include <string>

#include "manager/io/task.hpp"

namespace tessera::manager {

// Looks users' names up away from the loop, which all jobs share, since a directory server may be slow or gone. A user
// takes one thread, however many of that user's connections wait.
class UserNames {
 public:
  UserNames(EventLoop& loop, int timeout_seconds) : loop_(loop), timeout_seconds_(timeout_seconds) {}

  // `id` is a LocalPeer's. Throws PeerError if it takes too long.
  Task<std::string> look_up(std::string id);

 private:
  struct Lookup;

  EventLoop& loop_;
  int timeout_seconds_;
  std::map<std::string, std::shared_ptr<Lookup>> under_way_;
};

}  // namespace tessera::manager
