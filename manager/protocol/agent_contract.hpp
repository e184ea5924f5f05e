#pragma once

#include <string>
#include <string_view>

#include "manager/os/system.hpp"
#include "support/os/installation.hpp"

// All that whoever starts an agent must know.
//
// Start it detached, as the job's user, without arguments. Its stdin and stdout are pipes that carry frames from and
// to the job's controller; it says nothing until the controller has spoken. Its stderr gets only what it cannot tell
// the controller. It needs no particular folder, and of its own environment ranks get what belongs to the node, such
// as HOME. When its stdin ends it kills the ranks' trees and exits; should it die first, sweep.
namespace tessera::manager {

// For an agent that ssh or srun starts. It marks where its own output begins, since a login shell may print first, and
// then speaks as cluster/agent_stream.hpp says. It ends when that stream does, which may be after its stdin.
// The socket and the purpose of a Munge may follow.
constexpr std::string_view kAnnounceArgument = "--announce";
constexpr std::string_view kAnnouncement = "tessera-agent is listening\n";

// While the node's settings hold a mistake, this and the value for kStandInVariable give the agent the last good ones.
constexpr std::string_view kStandInArgument = "--last-good-settings";

// With this the program is no agent. It passes frames from stdin to stdout, and adds a heartbeat each
// second. As a process of its own, it goes on doing so while mpiexec is stopped.
constexpr std::string_view kHeartbeatsArgument = "--heartbeats";

inline std::string agent_program() {
  return installation_prefix() + "/libexec/tessera-agent" + (kOnWindows ? ".exe" : "");
}

}  // namespace tessera::manager
