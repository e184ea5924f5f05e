#pragma once

#include <vector>

#include "manager/cluster/client.hpp"
#include "tools/mpictl/commands.hpp"

namespace tessera::mpictl {

// The nodes that a command asks.
struct Survey {
  explicit Survey(const Invocation& invocation);

  // Those of the local smpd's list or, where none runs, of the settings. Each has a channel or an error.
  std::vector<manager::Contact> reach_listed(bool skippable);
  // The same and this machine, if it runs smpd, each once. A node that is known to be off costs no time.
  std::vector<manager::Contact> reach_lab();

  std::vector<NodeEntry> listed;  // once they have been reached
  Settings settings;
  manager::EventLoop loop;
  manager::Client client;
};

}  // namespace tessera::mpictl
