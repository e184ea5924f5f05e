#include "mpi/services/environment/hardware.hpp"

#include <utility>

#include "support/text.hpp"

namespace tessera::mpi {
namespace {

constexpr std::string_view kScheme = "hwloc://";
constexpr std::array<std::string_view, kResources.size()> kTypes{"Machine", "Package", "NUMANode", "L3Cache",
                                                                 "L2Cache", "L1Cache", "Core",     "PU"};

// MPICH's and Open MPI's names for the same.
constexpr std::pair<std::string_view, Resource> kSynonyms[] = {
    {"node", Resource::machine},
    {"host", Resource::machine},
    {"socket", Resource::package},
    {"numa", Resource::numa_node},
    {"l3dcache", Resource::l3_cache},
    {"l3ucache", Resource::l3_cache},
    {"l2dcache", Resource::l2_cache},
    {"l2ucache", Resource::l2_cache},
    {"l1dcache", Resource::l1_cache},
    {"l1ucache", Resource::l1_cache},
    {"hwthread", Resource::hardware_thread},
};

std::string_view type_of(Resource resource) { return kTypes.at(static_cast<std::size_t>(resource)); }

}  // namespace

std::string resource_name(Resource resource) { return std::string(kScheme).append(type_of(resource)); }

std::optional<Resource> resource_named(std::string_view name) {
  std::string type = lower_case(name);
  if (type.starts_with(kScheme)) type.erase(0, kScheme.size());
  for (const Resource resource : kResources) {
    if (type == lower_case(type_of(resource))) return resource;
  }
  for (const auto& [synonym, resource] : kSynonyms) {
    if (type == synonym) return resource;
  }
  return std::nullopt;
}

Ref<Info> hardware_info() {
  auto info = make_ref<Info>();
  for (const Resource resource : kResources) {
    info->set(resource_name(resource), enclosing_instance(resource) ? "true" : "false");
  }
  return info;
}

}  // namespace tessera::mpi
