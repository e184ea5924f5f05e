#include "manager/cluster/connection_limit.hpp"

#include <algorithm>
#include <map>

namespace tessera::manager {

std::shared_ptr<ConnectionLimit::Ticket> ConnectionLimit::take(std::string holder, Channel& channel) {
  taken_.remove_if([](const std::weak_ptr<Ticket>& ticket) { return ticket.expired(); });
  if (taken_.size() >= count_) evict();
  auto ticket = std::make_shared<Ticket>(Ticket{std::move(holder), channel});
  taken_.push_back(ticket);
  return ticket;
}

void ConnectionLimit::evict() {
  std::map<std::string, std::size_t> held;
  std::size_t most = 0;
  for (const auto& ticket : taken_) most = std::max(most, ++held[ticket.lock()->holder]);
  const auto oldest =
      std::ranges::find_if(taken_, [&](const auto& ticket) { return held[ticket.lock()->holder] == most; });
  oldest->lock()->channel.close("has too many connections.");
  taken_.erase(oldest);
}

}  // namespace tessera::manager
