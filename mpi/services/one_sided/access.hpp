// One access to a window, whichever path it takes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "mpi/objects/datatype.hpp"
#include "mpi/objects/operation.hpp"

namespace tessera::mpi::rma {

// Where it goes. Addresses are the target's own.
struct Place {
  Buffer shifted_by(std::int64_t shift) const { return {displace(nullptr, address + shift), bytes, layout}; }

  std::int64_t address;
  std::size_t bytes;
  const Layout* layout;
  Run span;  // from the lowest byte to the highest
};

// What it does there: first the result is read, and then the operand is applied. Either may be empty.
struct Access {
  bool is_atomic() const { return operation != nullptr; }

  Buffer operand;
  Buffer result;
  const Operation* operation = nullptr;  // null for a put or a get
  const Datatype* element = nullptr;     // what the operation works on
  const std::byte* expected = nullptr;   // if not null, the operand applies only where the target holds these bytes
};

// For an atomic access, whose caller holds the target's update lock.
void update(const Access& access, const Buffer& target);

}  // namespace tessera::mpi::rma
