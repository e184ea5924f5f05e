// Where a window's memory lies, and how much of it this process can reach by itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mpi/engine/shared_memory.hpp"
#include "mpi/objects/communicator.hpp"
#include "mpi/services/one_sided/locks/control.hpp"

namespace tessera::mpi::rma {

enum class Flavor { create, allocate, dynamic, shared };

// One rank's part.
struct Part {
  Run memory;  // by the owner's addresses
  std::int64_t unit = 1;
  bool is_mapped = false;
  std::int64_t shift = 0;      // if so, what to add to the owner's addresses to get ours
  Control* control = nullptr;  // null unless it is this process's own or in shared memory
  RemoteKey key;               // for single copies within a node; of all its memory if the window is dynamic
  RemoteKey rdma_key;          // for gets and puts by a network card; none if the window is dynamic
};

class MemoryMap {
 public:
  // Collective. `base` counts only for Flavor::create.
  MemoryMap(const Communicator& communicator, Flavor flavor, void* base, std::int64_t size, std::int64_t unit,
            const Info* hints);

  const Part& part(int rank) const { return parts_[rank]; }
  // Whether every rank has mapped every part, so that no access needs its target's help.
  bool is_all_mapped() const { return is_all_mapped_; }

 private:
  struct LocalPart;
  struct FreeMemory {
    void operator()(void* memory) const;
  };

  void share_node_memory(const Communicator& communicator, Flavor flavor, const std::vector<LocalPart>& locals);
  void map_allocations(const Communicator& communicator, const std::vector<LocalPart>& locals, const std::string& name);
  RemoteKey register_with_card(std::int64_t address, std::int64_t size);
  void agree(const Communicator& communicator, Flavor flavor, std::int64_t size, const Info* hints);

  std::vector<Part> parts_;
  bool is_all_mapped_ = false;
  std::optional<SharedRegion> region_;
  std::vector<SharedRegion> mapped_allocations_;
  std::unique_ptr<Control> private_control_;
  std::unique_ptr<void, FreeMemory> private_memory_;
  Registration registration_;
  Registration rdma_registration_;
};

}  // namespace tessera::mpi::rma
