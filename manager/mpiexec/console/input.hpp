#pragma once

#include <cstdint>
#include <set>

#include "manager/io/task.hpp"
#include "manager/io/worker.hpp"
#include "manager/mpiexec/world.hpp"

namespace tessera::manager {

// Copies mpiexec's stdin to the ranks that take it, at the pace of the slowest.
class InputForwarder {
 public:
  explicit InputForwarder(EventLoop& loop) : reader_(loop) {}

  // Until stdin ends, or all of those ranks have.
  Task<> forward(const World& world);
  // The process has taken the last piece, or has ended.
  void release(std::int32_t process);

 private:
  Task<std::string> read_piece();

  Worker reader_;
  std::set<std::int32_t> awaited_;
  Condition changed_;
};

}  // namespace tessera::manager
