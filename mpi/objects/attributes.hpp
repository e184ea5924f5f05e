// Values that users cache on communicators, datatypes and windows.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>

#include "mpi/objects/errors/error_handler.hpp"

namespace tessera::mpi {

// It remembers how it was set, since C reads an integer through a pointer, and Fortran reads a pointer as an integer.
class AttributeValue {
 public:
  static AttributeValue pointer(void* value) { return {Flavour::pointer, reinterpret_cast<std::intptr_t>(value)}; }
  static AttributeValue integer(int value) { return {Flavour::integer, value}; }
  static AttributeValue address_sized(std::intptr_t value) { return {Flavour::address_sized, value}; }

  // For an integer, this points into the value itself.
  void* for_c() const;
  std::intptr_t for_fortran() const { return wide_; }

 private:
  enum class Flavour { pointer, integer, address_sized };

  AttributeValue(Flavour flavour, std::intptr_t value)
      : wide_(value), narrow_(static_cast<int>(value)), flavour_(flavour) {}

  std::intptr_t wide_;
  int narrow_;
  Flavour flavour_;
};

// clang-format off
enum class PredefinedKey {
  tag_ub, host, io, wtime_is_global, universe_size, last_used_code, appnum,
  win_base, win_size, win_disp_unit, win_create_flavor, win_model,
};
// clang-format on

class Keyval final : public Object {
 public:
  // Either may be empty, and fails by throwing. A copy that gives nothing leaves the attribute out.
  using Copy = std::function<std::optional<AttributeValue>(Object& original, const Keyval&, const AttributeValue&)>;
  using Delete = std::function<void(Object& holder, const Keyval&, const AttributeValue&)>;

  static Keyval& predefined(PredefinedKey key);

  Keyval(ObjectKind serves, Copy copy, Delete erase)
      : kind(serves), on_copy(std::move(copy)), on_delete(std::move(erase)) {}

  bool is_predefined() const { return is_predefined_; }
  void check_serves(ObjectKind holder) const;

  const ObjectKind kind;
  const Copy on_copy;
  const Delete on_delete;
  // What a predefined key gives on every communicator.
  std::optional<AttributeValue> common_value;

 private:
  bool is_predefined_ = false;
};

// A member of the object that holds them. Callbacks may call MPI, even on these same attributes.
class Attributes {
 public:
  Attributes(Object& holder, ObjectKind kind) : holder_(holder), kind_(kind) {}

  // Null if there is none. The address holds until the attribute is replaced or deleted.
  const AttributeValue* find(const Keyval& key) const;
  void set(const Keyval& key, AttributeValue value);
  void remove(const Keyval& key);
  // For the library's own attributes, which users cannot change.
  void preset(PredefinedKey key, AttributeValue value);

  // When the holder is duplicated. If a callback fails, the copies made so far are deleted again.
  void copy_to(Attributes& duplicate) const;
  // When the user frees the holder; the newest goes first. If a callback fails, that attribute and the older stay.
  void clear();

 private:
  struct Entry {
    Ref<const Keyval> key;
    AttributeValue value;
  };

  void check_changeable(const Keyval& key) const;
  void add(std::list<Entry>::iterator before, Entry entry);

  Object& holder_;
  ObjectKind kind_;
  std::list<Entry> entries_;  // the oldest first
  std::map<const Keyval*, std::list<Entry>::iterator> by_key_;
};

}  // namespace tessera::mpi
