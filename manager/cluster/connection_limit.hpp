#pragma once

#include <list>
#include <memory>
#include <string>

#include "manager/cluster/channel.hpp"

namespace tessera::manager {

// Bounds the number of connections of one kind, without letting a flood lock anybody else out: at the limit, the
// oldest connection of whoever has the most is closed.
class ConnectionLimit {
 public:
  struct Ticket {
    std::string holder;
    Channel& channel;
  };

  explicit ConnectionLimit(std::size_t count) : count_(count) {}

  // The connection counts for as long as the ticket exists. The channel must outlive it.
  std::shared_ptr<Ticket> take(std::string holder, Channel& channel);

 private:
  void evict();

  std::size_t count_;
  std::list<std::weak_ptr<Ticket>> taken_;
};

}  // namespace tessera::manager
