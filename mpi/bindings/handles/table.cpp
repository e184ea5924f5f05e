#include "mpi/bindings/handles/table.hpp"

#include <algorithm>

namespace tessera::mpi::bindings {

const PredefinedHandle* HandleTable::predefined(std::uint32_t bits) const {
  for (const PredefinedHandle& entry : kind_.predefined) {
    if (entry.bits == bits) return &entry;
  }
  return nullptr;
}

Object* HandleTable::bind_predefined(std::uint32_t bits) {
  const PredefinedHandle* const entry = predefined(bits);
  if (entry == nullptr) return nullptr;
  if (size_ == 0) grow();
  Slot& slot = slots_[index_of(bits)];
  if (slot.object != nullptr) return slot.object;
  const Object* const found = entry->object();
  if (found == nullptr) return nullptr;
  found->retain();
  found->handle = bits;
  slot = {bits, 1, const_cast<Object*>(found)};
  return slot.object;
}

Object& HandleTable::resolve(std::uint32_t bits, const char* name) {
  if (Object* const found = bind_predefined(bits)) return *found;
  if (bits == kind_.null) fail(kind_.error_class, "argument {} is {}", name, kind_.null_name);
  if (const PredefinedHandle* const entry = predefined(bits)) {
    fail(kind_.error_class, "argument {} is {}, which exists only between MPI_Init and MPI_Finalize", name,
         entry->name);
  }
  const std::uint32_t index = index_of(bits);
  if (!is_predefined(bits) && index < size_ && ((slots_[index].handle ^ bits) & ~kGenerationMask) == 0) {
    fail(kind_.error_class, "argument {} is {:#x}, the handle of {} that has been freed", name, bits, kind_.noun);
  }
  fail(kind_.error_class, "argument {} is {:#x}, which is not the handle of {}", name, bits, kind_.noun);
}

void HandleTable::refuse_to_free(std::uint32_t bits, const char* name) const {
  fail(kind_.error_class, "argument {} is {}, which is predefined and cannot be freed", name, predefined(bits)->name);
}

std::vector<const Object*> HandleTable::in_use() const {
  std::vector<const Object*> objects;
  for (std::uint32_t index = kPredefinedSlots; index < size_; ++index) {
    if (slots_[index].object != nullptr) objects.push_back(slots_[index].object);
  }
  return objects;
}

void HandleTable::grow() {
  if (size_ > kIndexMask) {
    fail(ErrorClass::no_mem, "there is no handle left for {}: {} are in use. Is the program freeing them?", kind_.noun,
         size_ - kPredefinedSlots);
  }
  const std::uint32_t old_size = size_;
  const std::uint32_t new_size = 2 * std::max(old_size, kPredefinedSlots);
  Slot* const slots = new Slot[new_size];
  std::copy_n(slots_, old_size, slots);
  delete[] std::exchange(slots_, slots);
  size_ = new_size;
  for (std::uint32_t index = new_size - 1; index >= new_size / 2; --index) {
    slots_[index] = {kDynamic | kind_.tag << kTagShift | index, std::exchange(first_free_, index), nullptr};
  }
  if (old_size == 0 && kind_.hands_out_predefined) {
    for (const PredefinedHandle& entry : kind_.predefined) bind_predefined(entry.bits);
  }
}

}  // namespace tessera::mpi::bindings
