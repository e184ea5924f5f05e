#include "mpi/engine/shared_memory.hpp"

#include <array>

#include "mpi/base/error.hpp"
#include "mpi/engine/engine.hpp"

namespace tessera::mpi {
namespace {

const Transport& sharer() {
  if (!SharedRegion::is_available()) fail(ErrorClass::rma_shared, "none of the chosen transports can share memory");
  return *engine().transports.sharer();
}

std::byte* checked(void* memory, const tessera_error& error) {
  if (memory == nullptr) throw Error(ErrorClass::no_mem, error.message);
  return static_cast<std::byte*>(memory);
}

template <class... Arguments>
std::optional<SharedRegion> try_region(const Arguments&... arguments) {
  try {
    return SharedRegion::is_available() ? std::optional(SharedRegion(arguments...)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

bool SharedRegion::is_available() { return engine().transports.sharer() != nullptr; }

SharedRegion::SharedRegion(std::size_t bytes) {
  std::array<char, TESSERA_ADDRESS_MAX + 1> name{};
  tessera_error error{};
  memory_.reset(checked(sharer().calls.share(sharer().endpoint, bytes, name.data(), &error), error));
  name_ = name.data();
}

SharedRegion::SharedRegion(std::string name, std::size_t bytes) : name_(std::move(name)) {
  tessera_error error{};
  memory_.reset(checked(sharer().calls.attach(sharer().endpoint, name_.c_str(), bytes, &error), error));
}

std::optional<SharedRegion> SharedRegion::try_make(std::size_t bytes) { return try_region(bytes); }

std::optional<SharedRegion> SharedRegion::try_attach(const std::string& name, std::size_t bytes) {
  return name.empty() ? std::nullopt : try_region(name, bytes);
}

// A region that outlives its transport stays mapped.
void SharedRegion::Detach::operator()(std::byte* memory) const {
  if (const Transport* transport = engine().transports.sharer()) transport->calls.detach(transport->endpoint, memory);
}

RemoteKey register_with_node(Registration& registration, void* data, std::size_t bytes) {
  if (!SharedRegion::is_available()) return {};
  return registration.open(sharer(), data, bytes, TESSERA_ACCESS_GET | TESSERA_ACCESS_PUT);
}

bool read_memory(Peer& peer, void* local, const RemoteKey& key, std::uint64_t offset, std::size_t bytes) {
  Link& link = peer.connected_link();
  if (!link.can(TESSERA_LINK_SHARED_MEMORY) || link.get(0, local, bytes, key, offset) != TESSERA_DONE) return false;
  ++peer.protocol.counters.single_copies;
  return true;
}

bool write_memory(Peer& peer, const void* local, const RemoteKey& key, std::uint64_t offset, std::size_t bytes) {
  Link& link = peer.connected_link();
  if (!link.can(TESSERA_LINK_SHARED_MEMORY) || link.put(0, local, bytes, key, offset) != TESSERA_DONE) return false;
  ++peer.protocol.counters.single_copies;
  return true;
}

}  // namespace tessera::mpi
