#include "mpi/engine/shared_region.hpp"

#include <array>

#include "mpi/engine/error.hpp"
#include "mpi/engine/transports.hpp"

namespace tessera::mpi {
namespace {

const OpenTransport& sharer() {
  if (!SharedRegion::is_available()) fail(ErrorClass::rma_shared, "none of the chosen transports can share memory");
  return *transports.sharer();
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

bool SharedRegion::is_available() { return transports.sharer() != nullptr; }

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
  if (const OpenTransport* transport = transports.sharer()) transport->calls.detach(transport->endpoint, memory);
}

}  // namespace tessera::mpi
