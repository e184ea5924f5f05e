#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "manager/cluster/channel.hpp"
#include "manager/io/supervisor.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/smpd/node_settings.hpp"

namespace tessera::manager {

// Stops the manager, for the installed smpd to take its place, at a moment when that ends no job. It does so when
// asked, and by itself once an upgrade has replaced the programs.
class Restarter {
 public:
  Restarter(EventLoop& loop, ProcessSupervisor& supervisor, NodeSettings& settings, std::function<bool()> is_idle,
            std::function<void()> stop);

  // Whether the manager is idle now. Throws PeerError if the installed smpd would not start.
  Task<bool> restart_once_idle(std::string cause);
  // Serves StopIfIdle and RestartOnceIdle.
  Task<> answer(Channel& channel, const LocalPeer& user, std::uint8_t request);

  // Whether it has stopped the manager for a restart.
  bool is_due() const { return is_due_; }

 private:
  using Stamps = std::vector<std::int64_t>;

  static Stamps stamp_programs();
  Task<> watch();
  void notice_upgrade();
  Task<> require_successor();

  ProcessSupervisor& supervisor_;
  NodeSettings& settings_;
  std::function<bool()> is_idle_;
  std::function<void()> stop_;
  Stamps known_ = stamp_programs();
  Stamps last_seen_ = known_;
  int unchanged_rounds_ = 0;
  bool is_wanted_ = false;
  bool is_due_ = false;
  Condition changed_;
};

}  // namespace tessera::manager
