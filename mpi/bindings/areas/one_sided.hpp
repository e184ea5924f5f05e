#pragma once

#include <cstdint>

#include "mpi/bindings/arguments/buffers.hpp"
#include "mpi/bindings/calls/wrapper.hpp"
#include "mpi/services/memory.hpp"
#include "mpi/services/one_sided/operations.hpp"

namespace tessera::mpi::bindings {

// The values of its predefined attributes differ between the ABIs.
inline Ref<Window> make_window(Communicator& comm, rma::Flavor flavor, void* base, std::int64_t size, std::int64_t unit,
                               const Info* hints) {
  if (size < 0) reject(ErrorClass::size, "size", size, "is negative");
  if (unit <= 0) reject(ErrorClass::disp, "disp_unit", unit, "is not positive");
  Ref<Window> window = make_ref<Window>(comm, flavor, base, size, unit, hints);
  constexpr int kFlavors[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_DYNAMIC,
                              MPI_WIN_FLAVOR_SHARED};
  Attributes& attributes = window->attributes;
  attributes.preset(PredefinedKey::win_base, AttributeValue::pointer(window->base()));
  attributes.preset(PredefinedKey::win_size, AttributeValue::address_sized(size));
  attributes.preset(PredefinedKey::win_disp_unit, AttributeValue::integer(or_undefined<int>(unit)));
  attributes.preset(PredefinedKey::win_create_flavor, AttributeValue::integer(kFlavors[static_cast<int>(flavor)]));
  attributes.preset(PredefinedKey::win_model, AttributeValue::integer(MPI_WIN_UNIFIED));
  return window;
}

inline Run to_attached_memory(void* base, std::int64_t size) {
  if (size < 0) reject(ErrorClass::size, "size", size, "is negative");
  return {address_of(base), size};
}

// MPI_NO_OP has no operand, and its arguments are ignored.
inline bool has_operand(const Operation& op) { return !op.is_predefined() || op.which() != PredefinedOperation::no_op; }

template <class Pointer>
Pointer one_value(Pointer address, const Datatype& type, const char* name) {
  check_buffer(address, 1, type, name);
  return address;
}

}  // namespace tessera::mpi::bindings
