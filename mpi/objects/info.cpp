#include "mpi/objects/info.hpp"

#include <algorithm>
#include <array>

#include "mpi/base/error.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

constexpr std::size_t kLongestKey = 255;
// The standard's words, and those of Open MPI and ROMIO.
constexpr std::array kTrueWords{"true", "yes", "on", "enable", "enabled"};
constexpr std::array kFalseWords{"false", "no", "off", "disable", "disabled"};

template <class Entries>
auto locate(Entries& entries, std::string_view key) {
  if (key.empty() || key.size() > kLongestKey) {
    fail(ErrorClass::info_key, "the key has {} characters, and must have 1 to {}", key.size(), kLongestKey);
  }
  return std::find_if(entries.begin(), entries.end(), [&](const Info::Entry& entry) { return entry.key == key; });
}

}  // namespace

Info& Info::environment() {
  static Info* const info = make_ref<Info>().leak();
  return *info;
}

const std::string* Info::find(std::string_view key) const {
  const auto entry = locate(entries_, key);
  return entry == entries_.end() ? nullptr : &entry->value;
}

void Info::set(std::string_view key, std::string_view value) {
  const auto entry = locate(entries_, key);
  if (value.size() > kLongestValue) {
    fail(ErrorClass::info_value, "the value of \"{}\" has {} characters, and may have {}", key, value.size(),
         kLongestValue);
  }
  if (entry == entries_.end()) {
    entries_.push_back({std::string(key), std::string(value)});
  } else {
    entry->value = value;
  }
}

void Info::remove(std::string_view key) {
  const auto entry = locate(entries_, key);
  if (entry == entries_.end()) fail(ErrorClass::info_nokey, "the info has no key \"{}\"", key);
  entries_.erase(entry);
}

Ref<Info> Info::duplicate() const {
  auto copy = make_ref<Info>();
  copy->entries_ = entries_;
  return copy;
}

void add_memory_kinds(Info& info) { info.set("mpi_memory_alloc_kinds", "mpi,system"); }

std::optional<std::string> text_hint(const Info* info, std::string_view key) {
  const std::string* value = info == nullptr ? nullptr : info->find(key);
  if (value == nullptr) return std::nullopt;
  return std::string(trim(*value));
}

std::optional<bool> boolean_hint(const Info* info, std::string_view key) {
  const std::string word = lower_case(text_hint(info, key).value_or(""));
  if (std::ranges::count(kTrueWords, word) > 0) return true;
  if (std::ranges::count(kFalseWords, word) > 0) return false;
  const std::optional<std::int64_t> number = integer_hint(info, key);
  return number ? std::optional(*number != 0) : std::nullopt;
}

std::optional<std::int64_t> integer_hint(const Info* info, std::string_view key) {
  const std::string text = text_hint(info, key).value_or("");
  return parse_integer(text.starts_with('+') ? text.substr(1) : text);
}

}  // namespace tessera::mpi
