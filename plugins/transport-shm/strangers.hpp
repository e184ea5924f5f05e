// Processes of other jobs. No manager need tell this one that they have died, and memory, unlike a socket, does not.
#pragma once

#include <tessera/transport.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "link.hpp"
#include "receiver.hpp"

namespace tessera::shm {

// They are looked at only after a sleep, or when another is added, so a busy rank pays nothing.
class Strangers {
 public:
  void add(Link& link, std::string_view locator);
  void remove(const Link& link) {
    std::erase_if(watched_, [&](const Stranger& stranger) { return stranger.link == &link; });
  }

  std::int32_t longest_sleep_ms() const { return watched_.empty() ? -1 : kInterval.count(); }
  void note_waking() { is_due_ = !watched_.empty() && Clock::now() >= next_look_; }
  bool is_due() const { return is_due_; }
  // Returns whether any has died.
  bool report_deaths(Receiver& receiver, const tessera_transport_events& events);

 private:
  static constexpr std::chrono::duration<std::int32_t, std::milli> kInterval{1000};

  struct Stranger {
    Link* link;
    std::string locator;
  };

  std::vector<Stranger> watched_;
  Clock::time_point next_look_;
  bool is_due_ = false;
};

}  // namespace tessera::shm
