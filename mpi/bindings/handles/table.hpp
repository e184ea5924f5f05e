// The objects that handles stand for.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mpi/base/error.hpp"
#include "mpi/base/object.hpp"
#include "mpi/bindings/arguments/numbers.hpp"
#include "mpi/bindings/handles/encoding.hpp"

namespace tessera::mpi::bindings {

inline const Object* pointer_to(const Object& object) { return &object; }
inline const Object* pointer_to(const Object* object) { return object; }
template <class T>
const Object* pointer_to(const Ref<T>& object) {
  return object.get();
}

struct PredefinedHandle {
  std::uint32_t bits;
  const char* name;
  const Object* (*object)();  // null while there is no such object
};

struct HandleKind {
  std::uint32_t tag;
  const char* noun;
  ErrorClass error_class;
  std::uint32_t null;
  const char* null_name;
  std::span<const PredefinedHandle> predefined;
  // Whether a call may give out a predefined object whose handle the user has never passed in.
  bool hands_out_predefined;
};

// The handles of one kind. An object has one handle at a time, however often it is given out, and the table holds a
// reference to it until the user has freed it as often. The engine's lock guards the table.
class HandleTable {
 public:
  constexpr explicit HandleTable(const HandleKind& kind) : kind_(kind) {}

  template <class T, class Handle>
  [[gnu::always_inline]] T& object(Handle handle, const char* name) {
    Object* const known = lookup(bits_of(handle));
    if (known != nullptr) [[likely]]
      return static_cast<T&>(*known);
    return static_cast<T&>(resolve(bits_of(handle), name));
  }

  template <class T, class Handle>
  T* object_or_null(Handle handle, const char* name) {
    return bits_of(handle) == kind_.null ? nullptr : &object<T>(handle, name);
  }

  template <class T, class Handle>
  T& freeable(Handle handle, const char* name) {
    T& found = object<T>(handle, name);
    if (is_predefined(bits_of(handle))) refuse_to_free(bits_of(handle), name);
    return found;
  }

  template <class T, class Handle>
  std::vector<T*> objects(const Handle* handles, std::int64_t length, const char* name) {
    std::vector<T*> found;
    found.reserve(static_cast<std::size_t>(length));
    for (const Handle handle : to_span(handles, length, name)) found.push_back(&object<T>(handle, name));
    return found;
  }

  // Null if the handle names nothing.
  template <class T, class Handle>
  T* find(Handle handle) {
    Object* const known = lookup(bits_of(handle));
    return static_cast<T*>(known != nullptr ? known : bind_predefined(bits_of(handle)));
  }

  template <class Handle, class Source>
  Handle publish(const Source& source) {
    return handle_from<Handle>(acquire(pointer_to(source)));
  }

  template <class Handle>
  void retire(Handle& handle) {
    const std::uint32_t bits = bits_of(handle);
    handle = handle_from<Handle>(kind_.null);
    release(bits);
  }

  // The same as those two, on a handle's bits.
  std::uint32_t acquire(const Object* given) { return given == nullptr ? kind_.null : add_use(*given); }
  void release(std::uint32_t bits) {
    if (!is_predefined(bits) && lookup(bits) != nullptr) drop_use(bits & kIndexMask);
  }

  // The objects that the program has yet to free.
  std::vector<const Object*> in_use() const;
  bool has_any_in_use() const { return slots_in_use_ > 0; }

 private:
  struct Slot {
    std::uint32_t handle = 0;
    std::uint32_t uses = 0;  // in a free slot, the index of the next free one
    Object* object = nullptr;
  };

  static constexpr int kIndexBits = 21;
  static constexpr std::uint32_t kIndexMask = (1U << kIndexBits) - 1;
  static constexpr std::uint32_t kGenerationMask = ((1U << kTagShift) - 1) & ~kIndexMask;
  static constexpr std::uint32_t kPredefinedSlots = 256;

  // Predefined handles of a kind differ in their last byte, but for MPICH's pair types, which have the top bit set.
  [[gnu::always_inline]] static std::uint32_t index_of(std::uint32_t bits) {
    return is_predefined(bits) ? (bits | (bits & kDynamic) >> 24) % kPredefinedSlots : bits & kIndexMask;
  }

  [[gnu::always_inline]] Object* lookup(std::uint32_t bits) const {
    const std::uint32_t index = index_of(bits);
    return index < size_ && slots_[index].handle == bits ? slots_[index].object : nullptr;
  }

  std::uint32_t add_use(const Object& given) {
    if (given.handle == 0 && first_free_ == 0) [[unlikely]]
      grow();
    if (given.handle != 0) {
      ++slots_[index_of(given.handle)].uses;
      return given.handle;
    }
    Slot& slot = slots_[first_free_];
    first_free_ = std::exchange(slot.uses, 1);
    ++slots_in_use_;
    slot.object = const_cast<Object*>(&given);
    given.retain();
    return given.handle = slot.handle;
  }

  void drop_use(std::uint32_t index) {
    Slot& slot = slots_[index];
    if (--slot.uses != 0) return;
    const Object* const dropped = std::exchange(slot.object, nullptr);
    slot.handle = (slot.handle & ~kGenerationMask) | ((slot.handle + (1U << kIndexBits)) & kGenerationMask);
    slot.uses = std::exchange(first_free_, index);
    --slots_in_use_;
    dropped->handle = 0;
    dropped->release();
  }

  [[gnu::cold]] Object& resolve(std::uint32_t bits, const char* name);
  [[gnu::cold]] Object* bind_predefined(std::uint32_t bits);
  [[gnu::cold]] void grow();
  [[noreturn, gnu::cold]] void refuse_to_free(std::uint32_t bits, const char* name) const;
  const PredefinedHandle* predefined(std::uint32_t bits) const;

  Slot* slots_ = nullptr;  // never freed: a program's exit handlers may still call MPI
  std::uint32_t size_ = 0;
  std::uint32_t first_free_ = 0;
  std::uint32_t slots_in_use_ = 0;
  HandleKind kind_;
};

// Generated from api/handles.api.
extern HandleTable comm_handles, group_handles, datatype_handles, op_handles, info_handles, errhandler_handles,
    session_handles, request_handles, message_handles, win_handles, file_handles;

// A handle for a user's callback. It is the one that the user knows, unless that has been freed.
template <class Handle>
class LentHandle {
 public:
  LentHandle(HandleTable& table, const Object* object) : table_(table), bits_(table.acquire(object)) {}
  ~LentHandle() { table_.release(bits_); }
  LentHandle(const LentHandle&) = delete;
  LentHandle& operator=(const LentHandle&) = delete;

  Handle get() const { return handle_from<Handle>(bits_); }

 private:
  HandleTable& table_;
  std::uint32_t bits_;
};

}  // namespace tessera::mpi::bindings
