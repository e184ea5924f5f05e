#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "protocol/pmi_wire.hpp"

namespace tessera::manager {

// Passes the addresses of ranks that have opened a session to those that ask for them, with no fence.
class Announcements {
 public:
  using TellRank = std::function<void(std::int32_t process, const pmi::Message&)>;

  explicit Announcements(TellRank tell_rank) : tell_rank_(std::move(tell_rank)) {}

  // False if the line is about something else.
  bool hear(std::int32_t process, const pmi::Message& line);

 private:
  TellRank tell_rank_;
  std::map<std::string, pmi::Message> announced_;
  std::multimap<std::string, std::int32_t> subscribers_;  // to what has yet to be announced
};

}  // namespace tessera::manager
