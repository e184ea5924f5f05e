#pragma once

#include <cstdint>

#include "mpi/engine/transport/transports.hpp"

namespace tessera::mpi {

// All that an engine knows of time and of the scheduler. A simulator stands in for both.
class System {
 public:
  virtual std::int64_t now_ns() = 0;
  virtual void yield() = 0;
  // It may return early for no reason.
  virtual void sleep(const WaitSet& wait_set) = 0;
  // From another thread: ends the present sleep, or else the next.
  virtual void wake() = 0;

 protected:
  ~System() = default;
};

System& operating_system();

}  // namespace tessera::mpi
