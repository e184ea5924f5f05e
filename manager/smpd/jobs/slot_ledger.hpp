#pragma once

#include <chrono>
#include <cstdint>
#include <list>
#include <memory>
#include <string>

#include "manager/cluster/messages.hpp"

namespace tessera::manager {

// Who has this node's slots, and who waits for them. A hold counts for as long as somebody keeps it, and only
// connections and agents do. So no way of ending a job leaves a slot taken, and nothing needs storing.
class SlotLedger {
 public:
  struct Hold {
    std::string job;  // a job may have several holds, of which the largest counts
    std::string user;
    int ranks = 0;
    int slots_per_rank = 1;
    std::int64_t ticket = 0;
    std::chrono::steady_clock::time_point renewed;
  };

  // A waiting job that has not asked again for so long, as after Ctrl-Z, lets others pass until it does.
  static constexpr std::chrono::seconds kLease{8};

  std::shared_ptr<Hold> open(const service::Caller& caller, const std::string& job_id);
  // The hold gets all that is claimed, or nothing.
  service::Load claim(Hold& hold, const service::Claim& claim, bool is_drained);
  // For ranks that run whether or not there is room.
  static void raise(Hold& hold, int ranks);
  // Empties all of its job's holds.
  void release(const Hold& hold);

  // Without that hold's job.
  service::Load load(const Hold* asker = nullptr);

 private:
  std::list<std::weak_ptr<Hold>> holds_;
};

}  // namespace tessera::manager
