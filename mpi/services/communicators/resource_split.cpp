#include "mpi/services/communicators/resource_split.hpp"

#include <tessera/transport.h>

#include <algorithm>
#include <array>
#include <utility>

#include "mpi/engine/job/runtime.hpp"
#include "mpi/engine/shared_memory.hpp"
#include "mpi/services/communicators/bootstrap_group.hpp"
#include "mpi/services/communicators/construction.hpp"
#include "mpi/services/communicators/properties.hpp"
#include "mpi/services/environment/hardware.hpp"
#include "mpi/services/environment/process_sets.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

constexpr const char* kResourceKey = "mpi_hw_resource_type";
constexpr std::int64_t kNowhere = -1;
constexpr std::int64_t kWholeNode = -2;

// Processes with equal places belong together. A job numbers only its own nodes, so the job is part of a place.
struct Place {
  std::uint64_t job = 0;
  std::int64_t node = kNowhere;
  std::int64_t instance = kNowhere;

  bool operator==(const Place&) const = default;
  bool exists() const { return instance != kNowhere; }
};

Place on_this_node(std::int64_t instance) { return {job().id, job().node_of_rank[job().rank], instance}; }

Place place_in(Resource resource) { return on_this_node(enclosing_instance(resource).value_or(kNowhere)); }

Place named_place(const Info* info) {
  if (const auto type = text_hint(info, kResourceKey)) {
    const std::optional<Resource> resource = resource_named(*type);
    return resource ? place_in(*resource) : Place{};
  }
  const std::optional<ProcessSet> set = find_process_set(text_hint(info, "mpi_pset_name").value_or(""));
  return set ? Place{job_id_of(set->first), kNowhere, rank_of(set->first)} : Place{};
}

std::vector<Place> gather_places(Communicator& comm, const Place& mine) {
  std::vector<Place> places;
  BootstrapGroup(comm).allgather(mine, places).wait();
  return places;
}

Ref<Communicator> split_by_place(Communicator& comm, const std::vector<Place>& places, const Place& mine, int key) {
  if (!mine.exists()) return split_by_color(comm, std::nullopt, key);
  return split_by_color(comm, static_cast<int>(std::find(places.begin(), places.end(), mine) - places.begin()), key);
}

// The ranks of a node may be isolated from each other, as by containers. So each shares a page, and joins the first
// whose page it can map. Where no transport shares memory, each is on its own.
Ref<Communicator> split_by_shared_memory(Communicator& node, int key) {
  constexpr std::size_t kPageBytes = 4096;
  using Name = std::array<char, TESSERA_ADDRESS_MAX + 1>;
  const std::optional<SharedRegion> page = SharedRegion::try_make(kPageBytes);
  Name own{};
  if (page) page->name().copy(own.data(), own.size() - 1);
  std::vector<Name> names;
  const BootstrapGroup bootstrap(node);
  bootstrap.allgather(own, names).wait();
  const Name* const end = &bootstrap.local_part(names)[node.rank()];
  const Name* const first = std::find_if(&std::as_const(names).front(), end, [](const Name& name) {
    return SharedRegion::try_attach(name.data(), kPageBytes).has_value();
  });
  return split_by_color(node, static_cast<int>(first - names.data()), key);
}

// Divides by the largest resource of which the members do not all share one.
Ref<Communicator> split_unguided(Communicator& comm, bool takes_part, int key, Info* info) {
  for (const Resource resource : kResources) {
    const Place mine = takes_part ? place_in(resource) : Place{};
    const std::vector<Place> places = gather_places(comm, mine);
    const auto is_proper_part = [&](const Place& place) { return place.exists() && place != places.front(); };
    if (std::none_of(places.begin(), places.end(), is_proper_part)) continue;
    if (info != nullptr && mine.exists()) info->set(kResourceKey, resource_name(resource));
    return split_by_place(comm, places, mine, key);
  }
  return nullptr;
}

}  // namespace

Ref<Communicator> split_by_resource(Communicator& comm, SplitType type, int key, Info* info) {
  // A process that passes MPI_UNDEFINED must still take the same steps as the others.
  std::vector<SplitType> types;
  BootstrapGroup(comm).allgather(type, types).wait();
  if (std::find(types.begin(), types.end(), SplitType::hardware_unguided) != types.end()) {
    return split_unguided(comm, type != SplitType::undefined, key, info);
  }
  const bool is_by_memory =
      type == SplitType::shared ||
      (type != SplitType::undefined && lower_case(text_hint(info, kResourceKey).value_or("")) == "mpi_shared_memory");
  Place mine;
  if (is_by_memory) {
    mine = on_this_node(kWholeNode);
  } else if (type != SplitType::undefined) {
    mine = named_place(info);
  }
  Ref<Communicator> part = split_by_place(comm, gather_places(comm, mine), mine, key);
  if (part && is_by_memory) part = split_by_shared_memory(*part, key);
  if (part) adopt_hints(*part, info);
  return part;
}

}  // namespace tessera::mpi
