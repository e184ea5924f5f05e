// Watches the processes of other jobs that this one has links to. No manager need tell it that they have ended, and
// shared memory, unlike a socket, does not.
#pragma once

#include <tessera/transport.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "link.hpp"

namespace tessera::shm {

// They are checked once a second, and when another is added.
class ForeignPeers {
 public:
  struct Ended {
    tessera_process name;
    bool has_closed;
  };

  void add(const Link& link, std::string_view locator);
  // Returns whether it was watched.
  bool remove(tessera_process name) { return watched_.erase(name) > 0; }

  bool is_empty() const { return watched_.empty(); }
  std::int32_t longest_sleep_ms() const { return watched_.empty() ? -1 : kInterval.count(); }
  bool is_check_due() const { return !watched_.empty() && Clock::now() >= next_check_; }
  std::vector<Ended> find_ended();

 private:
  static constexpr std::chrono::duration<std::int32_t, std::milli> kInterval{1000};

  struct Watched {
    const Link* link;
    std::string locator;
  };

  std::map<tessera_process, Watched> watched_;
  Clock::time_point next_check_;
};

}  // namespace tessera::shm
