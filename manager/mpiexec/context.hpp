#pragma once

#include "core/config/settings.hpp"
#include "manager/io/event_loop.hpp"
#include "manager/io/supervisor.hpp"
#include "manager/mpiexec/cli/options.hpp"
#include "manager/mpiexec/detach/detachment.hpp"
#include "manager/mpiexec/launch/allocation.hpp"

namespace tessera::manager {

// What the parts of mpiexec share.
struct JobContext {
  EventLoop& loop;
  Settings& settings;
  ProcessSupervisor& supervisor;
  const Options& options;
  const Allocation& allocation;
  Detachment& detachment;  // a job that begins to wait for slots must call its release_caller
};

}  // namespace tessera::manager
