// Put, get, accumulate and the atomic calls.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "mpi/services/one_sided/locks/update_guard.hpp"
#include "mpi/services/one_sided/window.hpp"

namespace tessera::mpi::rma {

// As the program names it. The rank may be kProcNull.
struct Destination {
  int rank;
  std::int64_t displacement;
  std::int64_t count;
  const Datatype& type;
};

// One of the origin's buffers in an accumulate.
struct Values {
  Buffer data;
  const Datatype* type = nullptr;
};

// Whether the call is one that gives a request. If not, the result is null.
enum class Form : bool { plain, with_request };

// The general paths, which serve every access.
Ref<Request> general_put(Window& window, Buffer origin, Destination to, Form form);
Ref<Request> general_get(Window& window, Buffer origin, Destination from, Form form);
// Without a type, the operand or the result is absent.
Ref<Request> general_accumulate(Window& window, Values operand, Values result, Destination to,
                                const Operation& operation, Form form);
void general_fetch_and_op(Window& window, const void* operand, void* result, const Destination& to,
                          const Operation& operation);
void compare_and_swap(Window& window, const void* operand, const void* expected, void* result, const Destination& to);

// The address of a target that is mapped, open and exactly `bytes` contiguous bytes within the window. Otherwise null.
[[gnu::always_inline]] inline std::byte* plain_target(Window& window, const Destination& to, std::size_t bytes) {
  if (to.rank == kProcNull || !window.epoch().is_open(to.rank) || !to.type.is_contiguous(to.count)) return nullptr;
  const Part& part = window.part(to.rank);
  const auto size = static_cast<std::uint64_t>(part.memory.size);
  std::uint64_t offset = 0;
  if (!part.is_mapped || __builtin_mul_overflow(to.displacement, part.unit, &offset) || offset > size) return nullptr;
  const auto wanted = static_cast<std::uint64_t>(to.count * to.type.size());
  if (wanted != bytes || bytes > size - offset || to.type.true_lb() != 0) return nullptr;
  return displace(nullptr, part.memory.displacement + part.shift) + offset;
}

// The commonest accesses take a few nanoseconds, so they get by without building a description of themselves.
[[gnu::always_inline]] inline void put(Window& window, const Buffer& origin, const Destination& to) {
  std::byte* const target = origin.is_contiguous() ? plain_target(window, to, origin.bytes) : nullptr;
  if (target == nullptr) return void(general_put(window, origin, to, Form::plain));
  copy_with_window(target, origin.base, origin.bytes);
  window.pending().note_store();
}

[[gnu::always_inline]] inline void get(Window& window, const Buffer& origin, const Destination& from) {
  const std::byte* const target = origin.is_contiguous() ? plain_target(window, from, origin.bytes) : nullptr;
  if (target == nullptr) return void(general_get(window, origin, from, Form::plain));
  copy_with_window(origin.base, target, origin.bytes);
}

[[gnu::always_inline]] inline void accumulate(Window& window, const Values& operand, const Destination& to,
                                              const Operation& operation) {
  std::byte* const target =
      operand.type == &to.type && operand.data.is_contiguous() ? plain_target(window, to, operand.data.bytes) : nullptr;
  const Kernel kernel = operation.kernel_for(to.type);
  if (target == nullptr || kernel == nullptr) {
    return void(general_accumulate(window, operand, {}, to, operation, Form::plain));
  }
  window.pending().note_store();
  const UpdateGuard guard(*window.part(to.rank).control, window.communicator());
  kernel(operand.data.base, target, target, operand.data.bytes);
}

// Programs pass one variable as both the operand and the result, so the result is written last.
[[gnu::always_inline]] inline void fetch_and_op(Window& window, const void* operand, void* result,
                                                const Destination& to, const Operation& operation) {
  std::array<std::byte, 8> before;
  const auto bytes = static_cast<std::size_t>(to.type.size());
  std::byte* const target =
      bytes <= before.size() && to.type.is_predefined() ? plain_target(window, to, bytes) : nullptr;
  const Kernel kernel = operation.kernel_for(to.type);
  if (target == nullptr || kernel == nullptr) return general_fetch_and_op(window, operand, result, to, operation);
  window.pending().note_store();
  const UpdateGuard guard(*window.part(to.rank).control, window.communicator());
  copy_bytes(before.data(), target, bytes);
  kernel(static_cast<const std::byte*>(operand), target, target, bytes);
  copy_bytes(static_cast<std::byte*>(result), before.data(), bytes);
}

}  // namespace tessera::mpi::rma
