#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mpi/base/object.hpp"

namespace tessera::mpi {

// Keys with values, in the order in which they were first set.
class Info final : public Object {
 public:
  struct Entry {
    std::string key;
    std::string value;
  };

  static constexpr std::size_t kLongestValue = 1024;

  // MPI_INFO_ENV.
  static Info& environment();

  const std::vector<Entry>& entries() const { return entries_; }
  // Null if there is no such key.
  const std::string* find(std::string_view key) const;

  void set(std::string_view key, std::string_view value);
  void remove(std::string_view key);
  Ref<Info> duplicate() const;

 private:
  std::vector<Entry> entries_;
};

// Adds the key that tells which kinds of memory the library can work with.
void add_memory_kinds(Info& info);

// These read an info that may be MPI_INFO_NULL. Spaces around a value do not matter. A boolean may be in any case, and
// "yes", "enable", a number or the like. A value of the wrong form counts as absent, as befits a hint.
std::optional<std::string> text_hint(const Info* info, std::string_view key);
std::optional<bool> boolean_hint(const Info* info, std::string_view key);
std::optional<std::int64_t> integer_hint(const Info* info, std::string_view key);

}  // namespace tessera::mpi
