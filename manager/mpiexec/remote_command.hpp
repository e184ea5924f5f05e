#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "manager/cluster/cluster.hpp"
#include "manager/io/keeper.hpp"

namespace tessera::manager {

// A program such as ssh, which runs an agent on another host and carries its stdin and stdout.
class RemoteCommand {
 public:
  struct Failure {
    std::optional<int> status;  // none if it took too long
    std::string complaint;      // the end of its stderr
  };

  struct Events {
    std::function<void(std::unique_ptr<Link>)> connected;
    std::function<void(const Failure&)> failed;  // instead of connected
    std::function<void()> ended;
  };

  // Throws SpawnError. `deadline_seconds` is 0 where somebody may be typing a password.
  RemoteCommand(EventLoop& loop, Keeper& keeper, ChildRequest request, double deadline_seconds, bool needs_heartbeats,
                Events events);

  bool has_ended() const { return status_.has_value(); }

 private:
  Handle start_heartbeat_relay(const Handle& to_command);
  void await_announcement();
  void read_complaints();
  void fail_once_explained();
  void fail();

  EventLoop& loop_;
  Keeper& keeper_;
  Events events_;
  tessera_child child_ = 0;
  Handle to_agent_;
  Handle from_agent_;
  std::optional<Pipe> greeting_;
  std::optional<Pipe> complaints_;
  std::string heard_;
  std::string complaint_;
  std::optional<int> status_;
  bool is_settled_ = false;
  Timer deadline_;
};

}  // namespace tessera::manager
