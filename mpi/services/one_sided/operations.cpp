// An access takes the first of four ways that leads to its target: loads and stores, single copies
// between processes, RDMA, or active messages that the target handles.
#include "mpi/services/one_sided/operations.hpp"

#include <array>
#include <cstring>

#include "mpi/base/error.hpp"
#include "mpi/objects/datatypes/named_types.hpp"
#include "mpi/services/collectives/scratch.hpp"
#include "mpi/services/memory.hpp"

namespace tessera::mpi::rma {
namespace {

// The widest named type is a complex number of two 16-byte parts.
using Value = std::array<std::byte, 32>;

[[noreturn, gnu::cold]] void reject_place(const Destination& to, const Part& part, Run span) {
  if (to.displacement < 0) fail(ErrorClass::disp, "argument target_disp is {}, which is negative", to.displacement);
  fail(ErrorClass::rma_range,
       "the access reaches outside the window of rank {}, which has {} bytes: target_disp is {}, in units of {} bytes, "
       "and the data lie from {} to {} bytes past that",
       to.rank, part.memory.size, to.displacement, part.unit, span.displacement, span.end());
}

Place locate(Window& window, const Destination& to, std::size_t bytes) {
  const Part& part = window.part(to.rank);
  const Buffer relative = to.type.buffer(nullptr, to.count);
  const Run span = relative.is_contiguous() ? Run{address_of(relative.base), static_cast<std::int64_t>(bytes)}
                                            : to.type.span(to.count);
  std::int64_t offset = to.displacement;
  if (window.flavor() != Flavor::dynamic) {
    const bool is_near = offset >= 0 && !__builtin_mul_overflow(offset, part.unit, &offset) &&
                         offset <= part.memory.size - span.displacement;
    if (!is_near || !contains({0, part.memory.size}, {offset + span.displacement, span.size})) {
      reject_place(to, part, span);
    }
    offset += part.memory.displacement;
  }
  return {offset + address_of(relative.base), bytes, relative.layout, {offset + span.displacement, span.size}};
}

bool try_single_copy(const Window& window, int rank, const Place& place, const Access& access) {
  Peer& peer = window.communicator().peer(rank);
  const Part& part = window.part(rank);
  const auto offset = static_cast<std::uint64_t>(place.address - part.memory.displacement);
  const bool is_put = access.operand.bytes > 0;
  if (!access.is_atomic() && (is_put ? access.operand : access.result).is_contiguous()) {
    return is_put ? write_memory(peer, access.operand.base, part.key, offset, place.bytes)
                  : read_memory(peer, access.result.base, part.key, offset, place.bytes);
  }
  const Scratch memory(place.bytes);
  const Buffer packed = memory.part(0, place.bytes);
  if (access.is_atomic()) {
    const UpdateGuard guard(*part.control, window.communicator());
    if (!read_memory(peer, packed.base, part.key, offset, place.bytes)) return false;
    update(access, packed);
    return !is_put || write_memory(peer, packed.base, part.key, offset, access.operand.bytes);
  }
  if (is_put) {
    copy(access.operand, packed);
    return write_memory(peer, packed.base, part.key, offset, place.bytes);
  }
  if (!read_memory(peer, packed.base, part.key, offset, place.bytes)) return false;
  copy(packed, access.result);
  return true;
}

// A single copy is a system call for each run of bytes. Where the target will handle active messages soon anyway,
// that pays only for large puts and gets.
bool suits_single_copy(Window& window, int rank, const Place& place, const Access& access) {
  Control* const control = window.part(rank).control;
  if (control == nullptr || place.layout != nullptr) return false;
  if (window.epoch().is_active() && (access.is_atomic() || is_small(place.bytes))) return false;
  if (access.is_atomic() && window.pending().has_messages_for(rank)) return false;
  return window.flavor() != Flavor::dynamic || is_listed(*control, window.communicator(), place.span);
}

Ref<Request> reach_unmapped(Window& window, int rank, const Place& place, const Access& access, Form form) {
  if (suits_single_copy(window, rank, place, access) && try_single_copy(window, rank, place, access)) {
    return nullptr;
  }
  TargetQueue& queue = window.pending().queue(rank);
  const bool wants_request = form == Form::with_request;
  Ref<Request> request = queue.suits_rdma(place, access, window.epoch().is_active())
                             ? queue.add_rdma(place, access)
                             : queue.add(place, access, wants_request);
  if (!wants_request || !request) return nullptr;
  request->owner = window;
  return request;
}

// `bytes` is how much of the target the access touches.
Ref<Request> perform(Window& window, const Destination& to, std::size_t bytes, const Access& access, Form form) {
  if (to.rank == kProcNull) {
    window.epoch().admit_null();
  } else if (window.epoch().admit(to.rank); bytes > 0) {
    const Place place = locate(window, to, bytes);
    const Part& part = window.part(to.rank);
    if (access.operand.bytes > 0) window.pending().note_store();
    if (!part.is_mapped) {
      if (Ref<Request> request = reach_unmapped(window, to.rank, place, access, form)) return request;
    } else if (window.flavor() == Flavor::dynamic && !window.attachments().cover(place)) {
      reject_range(to.rank, place.span);
    } else if (access.is_atomic()) {
      const UpdateGuard guard(*part.control, window.communicator());
      update(access, place.shifted_by(part.shift));
    } else if (access.operand.bytes > 0) {
      copy(access.operand, place.shifted_by(part.shift));
    } else {
      copy(place.shifted_by(part.shift), access.result);
    }
  }
  return form == Form::with_request ? &completed_request() : nullptr;
}

std::size_t bytes_at(const Destination& to) { return static_cast<std::size_t>(to.count * to.type.size()); }

void check_fit(const Destination& to, const char* source, std::size_t bytes, const char* sink, std::size_t room) {
  if (bytes <= room || to.rank == kProcNull) return;
  fail(ErrorClass::truncate, "the {} has {} bytes, but the {} has room for only {}", source, bytes, sink, room);
}

void check_elements(const Values& values, const char* name, const Datatype& target) {
  if (values.data.bytes == 0 || target.size() == 0) return;
  const Datatype* const own = values.type->element();
  if (own != nullptr && own->size() == target.element()->size()) return;
  fail(ErrorClass::type, "the {} datatype must be made of {}, as the target's is", name,
       describe(target.element()->which()).name);
}

void check_named(const Datatype& type) {
  if (!type.is_predefined()) fail(ErrorClass::type, "argument datatype is not predefined");
}

template <class Word>
void swap_word(const void* operand, const void* expected, void* result, void* target) {
  Word found;
  std::memcpy(&found, target, sizeof found);
  if (std::memcmp(&found, expected, sizeof found) == 0) std::memmove(target, operand, sizeof found);
  std::memcpy(result, &found, sizeof found);
}

void swap_word(const void* operand, const void* expected, void* result, void* target, std::size_t bytes) {
  if (bytes == 8) return swap_word<std::uint64_t>(operand, expected, result, target);
  if (bytes == 4) return swap_word<std::uint32_t>(operand, expected, result, target);
  if (bytes == 2) return swap_word<std::uint16_t>(operand, expected, result, target);
  swap_word<std::uint8_t>(operand, expected, result, target);
}

}  // namespace

Ref<Request> general_put(Window& window, Buffer origin, Destination to, Form form) {
  check_fit(to, "origin", origin.bytes, "target", bytes_at(to));
  return perform(window, to, origin.bytes, {.operand = origin}, form);
}

Ref<Request> general_get(Window& window, Buffer origin, Destination from, Form form) {
  const std::size_t bytes = bytes_at(from);
  check_fit(from, "target", bytes, "origin", origin.bytes);
  return perform(window, from, bytes, {.result = {origin.base, bytes, origin.layout}}, form);
}

Ref<Request> general_accumulate(Window& window, Values operand, Values result, Destination to,
                                const Operation& operation, Form form) {
  // With no elements, any predefined operation fits any type.
  if (to.count > 0 || !operation.is_predefined()) {
    operation.check_for_accumulation(to.type);
    check_elements(operand, "origin", to.type);
    check_elements(result, "result", to.type);
  }
  check_fit(to, "origin", operand.data.bytes, "target", bytes_at(to));
  Access access{operand.data, {}, &operation, to.type.element()};
  if (result.type == nullptr) return perform(window, to, operand.data.bytes, access, form);
  check_fit(to, "target", bytes_at(to), "result buffer", result.data.bytes);
  access.result = {result.data.base, bytes_at(to), result.data.layout};
  return perform(window, to, bytes_at(to), access, form);
}

// Programs pass one variable as both the operand and the result, so one of them goes through a copy.
void general_fetch_and_op(Window& window, const void* operand, void* result, const Destination& to,
                          const Operation& operation) {
  check_named(to.type);
  operation.check_for_accumulation(to.type);
  Value saved;
  const std::size_t bytes = bytes_at(to);
  const bool has_operand = operation.which() != PredefinedOperation::no_op;
  const Buffer value{saved.data(), has_operand ? bytes : 0};
  to.type.buffer(operand, 1).pack(0, value.base, value.bytes);
  perform(window, to, bytes, {value, to.type.buffer(result, 1), &operation, to.type.element()}, Form::plain);
}

void compare_and_swap(Window& window, const void* operand, const void* expected, void* result, const Destination& to) {
  check_named(to.type);
  const NamedType& type = describe(to.type.element() != nullptr ? to.type.element()->which() : to.type.which());
  if (type.encoding == Encoding::none || type.encoding > Encoding::unsigned_integer) {
    fail(ErrorClass::type, "argument datatype is {}, but only integers, logicals and bytes can be compared", type.name);
  }
  if (std::byte* const target =
          bytes_at(to) <= sizeof(std::uint64_t) ? plain_target(window, to, bytes_at(to)) : nullptr) {
    window.pending().note_store();
    const UpdateGuard guard(*window.part(to.rank).control, window.communicator());
    return swap_word(operand, expected, result, target, bytes_at(to));
  }
  Value saved;
  const Buffer value{saved.data(), bytes_at(to)};
  copy_bytes(value.base, static_cast<const std::byte*>(operand), value.bytes);
  const Access access{value, Buffer::contiguous(result, value.bytes),
                      &Operation::predefined(PredefinedOperation::replace), to.type.element(),
                      static_cast<const std::byte*>(expected)};
  perform(window, to, value.bytes, access, Form::plain);
}

}  // namespace tessera::mpi::rma
