#include "mpi/objects/attributes.hpp"

#include <array>
#include <utility>
#include <vector>

#include "mpi/base/error.hpp"

namespace tessera::mpi {

void* AttributeValue::for_c() const {
  if (flavour_ == Flavour::integer) return const_cast<int*>(&narrow_);
  if (flavour_ == Flavour::address_sized) return const_cast<std::intptr_t*>(&wide_);
  return reinterpret_cast<void*>(wide_);  // NOLINT(performance-no-int-to-ptr)
}

Keyval& Keyval::predefined(PredefinedKey key) {
  static std::array<Keyval*, static_cast<std::size_t>(PredefinedKey::win_model) + 1> keyvals{};
  Keyval*& keyval = keyvals.at(static_cast<std::size_t>(key));
  if (keyval == nullptr) {
    const ObjectKind kind = key < PredefinedKey::win_base ? ObjectKind::communicator : ObjectKind::window;
    keyval = make_ref<Keyval>(kind, nullptr, nullptr).leak();
    keyval->is_predefined_ = true;
  }
  return *keyval;
}

void Keyval::check_serves(ObjectKind holder) const {
  if (holder != kind) {
    fail(ErrorClass::keyval, "the key is for attributes of a {}, not of a {}", kind_name(kind), kind_name(holder));
  }
}

void Attributes::check_changeable(const Keyval& key) const {
  key.check_serves(kind_);
  if (key.is_predefined()) fail(ErrorClass::keyval, "a predefined attribute cannot be set or deleted");
}

const AttributeValue* Attributes::find(const Keyval& key) const {
  key.check_serves(kind_);
  if (key.common_value) return &*key.common_value;
  const auto found = by_key_.find(&key);
  return found != by_key_.end() ? &found->second->value : nullptr;
}

// A callback may have set the same key meanwhile.
void Attributes::add(std::list<Entry>::iterator before, Entry entry) {
  const Keyval* const key = entry.key.get();
  const auto added = entries_.insert(before, std::move(entry));
  const auto [place, is_new] = by_key_.try_emplace(key, added);
  if (!is_new) entries_.erase(std::exchange(place->second, added));
}

void Attributes::set(const Keyval& key, AttributeValue value) {
  Entry entry{key, value};
  remove(key);
  add(entries_.end(), std::move(entry));
}

void Attributes::remove(const Keyval& key) {
  check_changeable(key);
  const AttributeValue* value = find(key);
  if (value == nullptr) return;
  const Ref<const Keyval> kept_through_callback(key);
  if (key.on_delete) key.on_delete(holder_, key, *value);
  if (const auto indexed = by_key_.extract(&key)) entries_.erase(indexed.mapped());
}

void Attributes::preset(PredefinedKey key, AttributeValue value) {
  add(entries_.begin(), {Keyval::predefined(key), value});
}

void Attributes::copy_to(Attributes& duplicate) const {
  std::vector<Ref<const Keyval>> keys;
  for (const Entry& entry : entries_) {
    if (entry.key->on_copy) keys.push_back(entry.key);
  }
  try {
    for (const Ref<const Keyval>& key : keys) {
      const AttributeValue* value = find(*key);
      if (value == nullptr) continue;
      if (const auto copy = key->on_copy(holder_, *key, *value)) duplicate.add(duplicate.entries_.end(), {key, *copy});
    }
  } catch (...) {
    duplicate.clear();
    throw;
  }
}

void Attributes::clear() {
  while (!entries_.empty() && !entries_.back().key->is_predefined()) remove(*entries_.back().key);
}

}  // namespace tessera::mpi
