#include "mpi/services/collectives/shm/buffer.hpp"

#include <map>

#include "mpi/engine/engine.hpp"
#include "mpi/engine/protocol/receive.hpp"
#include "mpi/services/collectives/selection/selection.hpp"
#include "mpi/services/collectives/shm/node_memory.hpp"
#include "mpi/services/collectives/values.hpp"

namespace tessera::mpi::coll {
namespace {

// A program with thousands of communicators must not hold a buffer for each.
constexpr int kMostBuffers = 64;
// A slot has at least two cache lines for each rank.
constexpr int kMostRanks = 512;
// A few microseconds, after which the engine's own waiting takes over and messages move again.
constexpr int kSpins = 200;

// Those of the current engine. The counts are never destroyed, since a program may call MPI from its exit handlers.
int& count_of_open_buffers() {
  static auto* const counts = new std::map<const Engine*, int>;
  return (*counts)[&engine()];
}

NodePlatform platform_for(const Communicator& communicator, const NodeMap& nodes) {
  return {job().is_oversubscribed ? 0 : kSpins, &communicator, nodes.ranks_of(nodes.node_of(communicator.rank()))};
}

}  // namespace

void NodePlatform::wait_in_engine(int writer, Condition condition, Runnable& before_sleep) const {
  const Envelope from_writer = communicator->from(members[writer], 0, Traffic::collective);
  wait_for_sender(from_writer, [&] { return condition.holds(); }, {.before_sleep = &before_sleep});
}

std::size_t ShmBuffer::start_of_slots(int ranks) {
  return sizeof(Header) + static_cast<std::size_t>(ranks) * sizeof(RankFlags);
}

std::unique_ptr<ShmBuffer> ShmBuffer::open(const Communicator& communicator, const Team& node) {
  if (node.size() == 1 || node.size() > kMostRanks) return nullptr;
  const std::size_t bytes = start_of_slots(node.size()) + static_cast<std::size_t>(node.size()) * kSlots * kSlotStride;
  std::optional<SharedRegion> region = share_memory(node, bytes, count_of_open_buffers() < kMostBuffers);
  if (!region) return nullptr;
  auto buffer = std::make_unique<ShmBuffer>(communicator, node, std::move(*region));
  bcast(node, bytes_of(buffer->is_oversubscribed_), 0).wait();
  return buffer;
}

ShmBuffer::ShmBuffer(const Communicator& communicator, const Team& node, SharedRegion region)
    : Flags(platform_for(communicator, node.nodes()), reinterpret_cast<Header*>(region.data()),
            reinterpret_cast<RankFlags*>(region.data() + sizeof(Header)), node.rank(), node.size()),
      region_(std::move(region)),
      slots_(region_.data() + start_of_slots(node.size())),
      holders_(node.size() * kSlots),
      is_oversubscribed_(job().is_oversubscribed),
      open_buffers_(count_of_open_buffers()) {
  ++open_buffers_;
}

ShmBuffer::~ShmBuffer() { --open_buffers_; }

}  // namespace tessera::mpi::coll
