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

// Microsoft's Fortran libraries have a key's callbacks called through these, which take the callback first.
struct KeyvalProxies {
  int (*copy)(void*, int, int, void*, void*, void*, int*) = nullptr;
  int (*erase)(void*, int, int, void*, void*) = nullptr;
};
// Null unless the program has made a key of that number.
KeyvalProxies* proxies_of(int number);

template <auto kProxy, class Handle, class... Rest>
int call_for_key(int (*callback)(Handle, int, Rest...), Handle holder, const Keyval& key,
                 std::type_identity_t<Rest>... rest) {
  const KeyvalProxies* const proxies = proxies_of(number_of(key));
  if (proxies == nullptr || proxies->*kProxy == nullptr) return callback(holder, number_of(key), rest...);
  return (proxies->*kProxy)(reinterpret_cast<void*>(callback), to_integer(holder), number_of(key), rest...);
}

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
      check_callback(call_for_key<&KeyvalProxies::copy>(copy, holder.get(), key, state, value.for_c(), &copied, &flag),
                     "copy function");
      return flag != 0 ? std::optional(AttributeValue::pointer(copied)) : std::nullopt;
    };
  }
  return add_keyval(kind, on_copy, [=](Object& object, const Keyval& key, const AttributeValue& value) {
    if (erase == nullptr) return;
    const LentHandle<Handle> holder(holders_of(kind), &object);
    check_callback(call_for_key<&KeyvalProxies::erase>(erase, holder.get(), key, value.for_c(), state),
                   "delete function");
  });
}

inline std::optional<void*> attribute_for_c(const Attributes& attributes, const Keyval& key) {
  const AttributeValue* const value = attributes.find(key);
  return value != nullptr ? std::optional(value->for_c()) : std::nullopt;
}

}  // namespace tessera::mpi::bindings
