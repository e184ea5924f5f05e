// The numbers by which programs know attribute keys, and the keys' callbacks. A number is never used twice, and stays
// valid, even once it is freed, for as long as any attribute has that key.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>

#include "mpi/bindings/arguments/callbacks.hpp"
#include "mpi/objects/attributes.hpp"

namespace tessera::mpi::bindings {

int add_keyval(ObjectKind kind, Keyval::Copy copy, Keyval::Delete erase);
Keyval& to_keyval(int number, const char* name);
void free_keyval(int& number, ObjectKind kind);
int number_of(const Keyval& key);

HandleTable& holders_of(ObjectKind kind);

template <class Handle>
int create_keyval(ObjectKind kind, int (*copy)(Handle, int, void*, void*, void*, int*),
                  int (*erase)(Handle, int, void*, void*), void* state) {
  Keyval::Copy on_copy;
  if (copy == reinterpret_cast<decltype(copy)>(MPI_DUP_FN)) {
    on_copy = [](Object&, const Keyval&, const AttributeValue& value) { return value; };
  } else if (copy != nullptr) {
    on_copy = [=](Object& original, const Keyval& key, const AttributeValue& value) {
      const LentHandle<Handle> holder(holders_of(kind), &original);
      void* copied = nullptr;
      int flag = 0;
      check_callback(copy(holder.get(), number_of(key), state, value.for_c(), &copied, &flag), "copy function");
      return flag != 0 ? std::optional(AttributeValue::pointer(copied)) : std::nullopt;
    };
  }
  return add_keyval(kind, on_copy, [=](Object& object, const Keyval& key, const AttributeValue& value) {
    if (erase == nullptr) return;
    const LentHandle<Handle> holder(holders_of(kind), &object);
    check_callback(erase(holder.get(), number_of(key), value.for_c(), state), "delete function");
  });
}

inline std::optional<void*> attribute_for_c(const Attributes& attributes, const Keyval& key) {
  const AttributeValue* const value = attributes.find(key);
  return value != nullptr ? std::optional(value->for_c()) : std::nullopt;
}

}  // namespace tessera::mpi::bindings
