#pragma once

#include <set>

#include "manager/io/supervisor.hpp"
#include "manager/io/task.hpp"
#include "manager/mpiexec/diagnostics/deadlock/explanation.hpp"

namespace tessera::manager::deadlock {

// Asks addr2line on this machine, so that reading debug information costs the ranks nothing. Gives as much as can be
// learnt in a few seconds.
Task<SourcePlaces> find_source_lines(EventLoop& loop, ProcessSupervisor& supervisor,
                                     std::set<waits::CodeAddress> addresses);

}  // namespace tessera::manager::deadlock
