#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "manager/io/event_loop.hpp"
#include "manager/io/keeper.hpp"
#include "protocol/wait_report.hpp"

namespace tessera::manager::deadlock {

// Either part is empty if it is not known.
struct SourcePlace {
  std::string function;
  std::string line;  // "ring.c:12"
};

using SourcePlaces = std::map<waits::CodeAddress, SourcePlace>;

// Asks addr2line on this machine, so that reading debug information costs the ranks nothing. `done` comes from the
// loop, with as much as could be learnt in a few seconds, and may destroy the search.
class SourceSearch {
 public:
  SourceSearch(EventLoop& loop, Keeper& keeper, const std::set<waits::CodeAddress>& addresses,
               std::function<void(const SourcePlaces&)> done);

 private:
  struct Question {
    std::vector<waits::CodeAddress> addresses;  // in one file
    std::optional<Pipe> pipe;
    Handle complaints;  // never read
    std::string answer;
  };

  static void ask(EventLoop& loop, Keeper& keeper, Question& question);
  void read(Question& question);
  void finish();

  std::map<std::string, Question> questions_;
  std::size_t unanswered_ = 0;
  Timer deadline_;
  std::function<void(const SourcePlaces&)> done_;
};

}  // namespace tessera::manager::deadlock
