#pragma once

#include <memory>
#include <optional>
#include <string>

#include "manager/cluster/munge.hpp"
#include "manager/cluster/streams.hpp"
#include "manager/io/supervisor.hpp"
#include "manager/net/network.hpp"
#include "manager/protocol/link.hpp"

namespace tessera::manager {

// A program such as ssh, which runs an agent on another host and carries its stdin and stdout.
class RemoteCommand {
 public:
  struct Outcome {
    std::optional<int> status;  // none while it runs
    std::string output;         // the ends of its stderr and its stdout
    std::string agent_fault;    // as in PeerError, if the agent did start
  };

  // Throws SpawnError.
  RemoteCommand(EventLoop& loop, ProcessSupervisor& supervisor, ChildRequest request);

  // The link to the agent, or null if the program has failed or has been killed at the deadline. `deadline_seconds` is
  // 0 where somebody may be typing a password.
  Task<std::unique_ptr<Link>> connect(Streams& streams, std::optional<Munge> munge, double deadline_seconds);
  Task<> wait_for_exit(double most_seconds);
  Outcome outcome() const { return {status_, error_text_ + greeting_text_, agent_fault_}; }

 private:
  Handle start_heartbeat_relay(const Handle& to_command);
  Task<std::unique_ptr<Link>> greet_agent(Streams& streams, std::optional<Munge> munge);
  Task<> read_announcement();
  Task<> read_errors();

  EventLoop& loop_;
  ProcessSupervisor& supervisor_;
  tessera_child child_ = 0;
  Handle to_agent_;
  Handle from_agent_;
  std::unique_ptr<ByteStream> errors_;
  std::string greeting_text_;
  std::string error_text_;
  std::string agent_fault_;
  bool is_announced_ = false;
  bool errors_have_ended_ = false;
  std::optional<int> status_;
  Condition changed_;
};

}  // namespace tessera::manager
