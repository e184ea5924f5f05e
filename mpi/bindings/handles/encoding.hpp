// How a handle holds its 32 bits. Those are a predefined constant, or
//   1 | kind (4 bits) | generation (6 bits) | index (21 bits)
// Mostly the handle is just that number, in Fortran too. Where handles are addresses, as in Open MPI's ABI:
//   - A predefined one points to an exported object that starts with its bits, `kind << 8 | Fortran's number`. The
//     object may be a copy in the executable, so its address tells nothing.
//   - Any other is odd: `bits << 1 | 1`. Fortran has the bits without the first, since programs expect no negative
//   ones.
#pragma once

#include <abi_traits.hpp>
#include <cstdint>
#include <iterator>
#include <type_traits>

namespace tessera::mpi::bindings {

inline constexpr std::uint32_t kDynamic = 1U << 31;
inline constexpr int kTagShift = 27;

// MPICH's pair types have the top bit too, and a kind below 2.
[[gnu::always_inline]] inline bool is_predefined(std::uint32_t bits) { return bits < (kDynamic | 2U << kTagShift); }

inline std::uint32_t bits_of(int handle) { return static_cast<std::uint32_t>(handle); }

[[gnu::always_inline]] inline std::uint32_t bits_of(const void* handle) {
  constexpr std::uintptr_t kFirstPageEnd = 4096;
  const auto address = reinterpret_cast<std::uintptr_t>(handle);
  if (!abi::kHandlesAreAddresses) return static_cast<std::uint32_t>(address);
  if (address % 2 != 0) return static_cast<std::uint32_t>(address >> 1);
  return address >= kFirstPageEnd ? *static_cast<const std::uint32_t*>(handle) : 0;
}

// NOLINTBEGIN(performance-no-int-to-ptr)
// `int` stands for Fortran's handle of any kind.
template <class Handle>
Handle handle_from(std::uint32_t bits) {
  if constexpr (!abi::kHandlesAreAddresses && std::is_pointer_v<Handle>) {
    return reinterpret_cast<Handle>(std::uintptr_t{bits});
  } else if constexpr (!abi::kHandlesAreAddresses) {
    return static_cast<Handle>(bits);
  } else if constexpr (std::is_pointer_v<Handle>) {
    if (bits < kDynamic) return static_cast<Handle>(abi::Predefined<Handle>::kObjects[bits % 256]);
    return reinterpret_cast<Handle>(std::uintptr_t{bits} << 1 | 1);
  } else {
    if (bits == 0) return -1;
    return static_cast<Handle>(bits < kDynamic ? bits % 256 : bits - kDynamic);
  }
}
// NOLINTEND(performance-no-int-to-ptr)

template <class Handle>
int to_integer(Handle handle) {
  return handle_from<int>(bits_of(handle));
}

template <class Handle>
Handle from_integer(int number) {
  const auto bits = static_cast<std::uint32_t>(number);
  if constexpr (abi::kHandlesAreAddresses) {
    if (bits >= std::size(abi::Predefined<Handle>::kObjects)) return handle_from<Handle>(bits | kDynamic);
  }
  return handle_from<Handle>(bits);
}

}  // namespace tessera::mpi::bindings
