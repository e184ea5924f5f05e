#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/config/settings.hpp"
#include "manager/cluster/channel.hpp"

namespace tessera::manager {

// The manager that runs on this machine, of whichever release. Every call throws std::runtime_error for a fault.
class RunningManager {
 public:
  enum class State {
    idle,  // or there is none
    busy,
    busy_and_cannot_restart,  // release 0.1
  };

  RunningManager(EventLoop& loop, const Settings& settings, std::string endpoint);

  // A manager that these two stop has exited when they return. The first ends its jobs.
  void stop();
  State stop_if_idle();

  State restart_once_idle();

 private:
  void converse(Task<> conversation);
  Task<bool> open();
  Task<std::uint8_t> ask(std::uint8_t request);
  Task<> await_exit();
  Task<> ask_to_stop();
  Task<> ask_unless_busy(std::uint8_t request, State& state);

  EventLoop& loop_;
  std::string endpoint_;
  int timeout_;
  std::string release_;  // which we claim to be
  std::unique_ptr<Channel> channel_;
};

}  // namespace tessera::manager
