#include "mpi/services/one_sided/memory_map.hpp"

#include <algorithm>

#include "mpi/base/error.hpp"
#include "mpi/engine/engine.hpp"
#include "mpi/services/collectives/shm/node_memory.hpp"
#include "mpi/services/collectives/state.hpp"
#include "mpi/services/collectives/values.hpp"
#include "mpi/services/memory.hpp"

namespace tessera::mpi::rma {
namespace {

constexpr std::int64_t kPageBytes = 4096;
// More than any system maps, and little enough that the parts of a node add up without overflow.
constexpr std::int64_t kLargestPart = std::int64_t{1} << 47;

std::int64_t whole_pages(std::int64_t bytes) { return (bytes + kPageBytes - 1) / kPageBytes * kPageBytes; }

bool allocates(Flavor flavor) { return flavor == Flavor::allocate || flavor == Flavor::shared; }

// What a rank tells the others once it has its memory.
struct PartReport {
  std::int64_t address;
  std::int64_t maps_all;
  RemoteKey rdma_key;
};

}  // namespace

struct MemoryMap::LocalPart {
  Run memory;
  std::int64_t unit;
  Run allocation;  // the shareable memory from MPI_Alloc_mem that holds it, if any
  std::int64_t allows_gaps;
  RemoteKey key;
};

void MemoryMap::FreeMemory::operator()(void* memory) const { free_memory(memory); }

MemoryMap::MemoryMap(const Communicator& communicator, Flavor flavor, void* base, std::int64_t size, std::int64_t unit,
                     const Info* hints)
    : parts_(communicator.size()) {
  const Run memory{address_of(base), size};
  const SharedAllocation allocation = flavor == Flavor::create ? shared_allocation_of(memory) : SharedAllocation{};
  const bool allows_gaps = flavor != Flavor::shared || boolean_hint(hints, "alloc_shared_noncontig").value_or(false);
  LocalPart own{memory, unit, allocation.memory, allows_gaps ? 1 : 0};
  if (flavor == Flavor::create) own.key = register_with_node(registration_, base, static_cast<std::size_t>(size));
  if (flavor == Flavor::dynamic) own.key = register_with_node(registration_, nullptr, PTRDIFF_MAX);
  std::vector<LocalPart> locals(parts_.size());
  allgather(communicator, bytes_of(own), blocks_of(locals)).wait();
  for (std::size_t rank = 0; rank < parts_.size(); ++rank)
    parts_[rank] = {.memory = locals[rank].memory, .unit = locals[rank].unit, .key = locals[rank].key};

  share_node_memory(communicator, flavor, locals);
  map_allocations(communicator, locals, allocation.name);
  agree(communicator, flavor, size, hints);
}

// The node's region holds its ranks' controls and then, if the library allocates it, their memory. For now `shift`
// holds a mapped part's address here.
void MemoryMap::share_node_memory(const Communicator& communicator, Flavor flavor,
                                  const std::vector<LocalPart>& locals) {
  const coll::Team all = coll::own_team(communicator);
  const std::span<const int> ranks = all.nodes().ranks_of(all.nodes().node_of(all.rank()));
  const bool has_gaps = std::ranges::all_of(locals, [](const LocalPart& local) { return local.allows_gaps != 0; });
  std::vector<std::int64_t> starts{whole_pages(std::ssize(ranks) * std::int64_t{sizeof(Control)})};
  for (const int rank : ranks) {
    const std::int64_t size = allocates(flavor) ? std::min(locals[rank].memory.size, kLargestPart) : 0;
    starts.push_back(starts.back() + (has_gaps ? whole_pages(size) : size));
  }
  if (ranks.size() > 1) region_ = coll::share_memory(all.node(), static_cast<std::size_t>(starts.back()));
  if (!region_) {
    private_control_ = std::make_unique<Control>();
    parts_[all.rank()].control = private_control_.get();
    return;
  }
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    Part& part = parts_[ranks[i]];
    part.control = reinterpret_cast<Control*>(region_->data()) + i;
    part.is_mapped = allocates(flavor);
    part.shift = address_of(region_->data()) + starts[i];
  }
}

void MemoryMap::map_allocations(const Communicator& communicator, const std::vector<LocalPart>& locals,
                                const std::string& name) {
  if (std::ranges::all_of(locals, [](const LocalPart& local) { return local.allocation.size == 0; })) return;
  std::vector<std::string> names;
  allgather_texts(communicator, name, names).wait();
  for (int rank = 0; rank < communicator.size(); ++rank) {
    Part& part = parts_[rank];
    const Run& allocation = locals[rank].allocation;
    if (rank == communicator.rank() || part.control == nullptr || allocation.size == 0) continue;
    try {
      const SharedRegion& mapped =
          mapped_allocations_.emplace_back(names[rank], static_cast<std::size_t>(allocation.size));
      part.is_mapped = true;
      part.shift = address_of(mapped.data()) + (part.memory.displacement - allocation.displacement);
    } catch (const Error&) {
      continue;  // Single copies and active messages still reach it.
    }
  }
}

// Registering pins every page, so it is left out unless some rank is beyond this node's shared memory. A dynamic window
// has no size here, and so no key: an origin could not tell that one had gone stale with MPI_Win_detach.
RemoteKey MemoryMap::register_with_card(std::int64_t address, std::int64_t size) {
  const Transport* const transport = engine().transports.rdma_transport();
  const bool has_distant_rank = std::ranges::any_of(parts_, [](const Part& part) { return part.control == nullptr; });
  if (transport == nullptr || size == 0 || !has_distant_rank) return {};
  return rdma_registration_.open(*transport, displace(nullptr, address), static_cast<std::size_t>(size),
                                 TESSERA_ACCESS_GET | TESSERA_ACCESS_PUT);
}

// A rank that cannot allocate says so to all, so that the call fails everywhere and nobody waits.
void MemoryMap::agree(const Communicator& communicator, Flavor flavor, std::int64_t size, const Info* hints) {
  constexpr std::int64_t kNoMemory = -1;
  Part& own = parts_[communicator.rank()];
  std::int64_t address = own.is_mapped ? own.shift : own.memory.displacement;
  if (allocates(flavor) && !own.is_mapped) {
    try {
      private_memory_.reset(allocate_private_memory(size, hints));
      address = address_of(private_memory_.get());
    } catch (const Error&) {
      address = kNoMemory;
    }
  }
  own.is_mapped = true;
  own.shift = address;
  const bool maps_all = std::ranges::all_of(parts_, [flavor](const Part& part) {
    return part.is_mapped || (part.memory.size == 0 && part.control != nullptr && flavor != Flavor::dynamic);
  });

  PartReport report{address, maps_all ? 1 : 0};
  if (address != kNoMemory) report.rdma_key = register_with_card(address, size);
  std::vector<PartReport> reports(parts_.size());
  allgather(communicator, bytes_of(report), blocks_of(reports)).wait();
  is_all_mapped_ = true;
  for (int rank = 0; rank < communicator.size(); ++rank) {
    Part& part = parts_[rank];
    if (reports[rank].address == kNoMemory) {
      fail(ErrorClass::no_mem, "rank {} could not allocate its {} bytes of the window", rank, part.memory.size);
    }
    part.memory.displacement = reports[rank].address;
    part.rdma_key = reports[rank].rdma_key;
    part.shift -= part.memory.displacement;
    is_all_mapped_ = is_all_mapped_ && reports[rank].maps_all != 0;
  }
  if (flavor == Flavor::shared && !is_all_mapped_) {
    fail(ErrorClass::rma_shared,
         "the communicator's processes cannot share this memory. MPI_Comm_split_type with MPI_COMM_TYPE_SHARED gives "
         "those that can");
  }
}

}  // namespace tessera::mpi::rma
