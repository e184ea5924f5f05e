// The file pointer that all ranks share, in etypes.
//
// What they really share is a counter of all that the pointer has ever advanced by, which only grows. So the highest
// value that any rank has seen is the present one, and collective calls can read and move the pointer without touching
// the counter. It is in shared memory if all ranks can attach that. Otherwise it is in a hidden file beside the user's,
// which is made only if an independent call needs it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "mpi/engine/progress/task.hpp"
#include "mpi/engine/shared_memory.hpp"
#include "mpi/services/collectives/call.hpp"

namespace tessera::mpi::files {

class SharedPointer {
 public:
  // Collective. The path is absolute.
  void open(const Communicator& comm, bool is_one_node, const std::string& counter_path);
  void close(const Communicator& comm);

  // Gives the value before.
  std::int64_t advance(std::int64_t etypes);

  // Collective: waits for all ranks' earlier calls. Then, and until a rank advances it, all may use the two below.
  Task settle(CollectiveCall call);
  std::int64_t settled_value() const { return origin_ + seen_; }
  void move_to(std::int64_t etypes) { origin_ = etypes - seen_; }

 private:
  bool share_memory(const Communicator& comm);
  std::int64_t add_in_file(std::int64_t etypes);

  std::int64_t origin_ = 0;  // the pointer, less the counter
  std::int64_t seen_ = 0;
  std::optional<SharedRegion> memory_;
  std::string counter_path_;  // empty if the counter is not in a file
  const Communicator* comm_ = nullptr;
  bool has_used_file_ = false;
};

}  // namespace tessera::mpi::files
