#include "mpi/objects/datatypes/layout/type_layout.hpp"

#include <cstring>
#include <unordered_map>

#include "mpi/objects/datatypes/layout/walk.hpp"

namespace tessera::mpi {
namespace {

struct RunCollector {
  void run(std::int64_t at, std::int64_t size) {
    if (!runs.empty() && runs.back().end() == at) {
      runs.back().size += size;
    } else {
      runs.push_back({at, size});
    }
  }

  void strided(std::int64_t at, std::int64_t stride, std::int64_t count, std::int64_t size) {
    for (std::int64_t block = 0; block < count; ++block) run(at + block * stride, size);
  }

  void listed(std::int64_t at, const std::int64_t* displacements, std::int64_t count, std::int64_t size) {
    for (std::int64_t block = 0; block < count; ++block) run(at + displacements[block], size);
  }

  std::vector<Run>& runs;
};

// The serialised form is a row of 64-bit words. Patterns are numbered from 1 as they first appear, and only then is
// the number followed by the definition, so that shared ones stay shared. No pattern is 0.
class Serializer {
 public:
  void put(std::int64_t word) { words.push_back(word); }

  void put(const std::vector<std::int64_t>& row) {
    put(static_cast<std::int64_t>(row.size()));
    words.insert(words.end(), row.begin(), row.end());
  }

  void put(const Piece& piece) {
    put(piece.displacement);
    put(piece.size);
    put(piece.pattern);
  }

  void put(const Ref<const Pattern>& pattern) {
    if (!pattern) return words.push_back(0);
    const auto [entry, is_new] = numbers_.try_emplace(pattern.get(), std::ssize(numbers_) + 1);
    put(entry->second);
    if (!is_new) return;
    put(pattern->count);
    if (pattern->is_loop()) {
      put(pattern->stride);
      return put(pattern->body);
    }
    put(pattern->run_size);
    put(pattern->displacements);
    put(pattern->starts);
    put(static_cast<std::int64_t>(pattern->patterns.size()));
    for (const Ref<const Pattern>& inner : pattern->patterns) put(inner);
  }

  std::vector<std::int64_t> words;

 private:
  std::unordered_map<const Pattern*, std::int64_t> numbers_;
};

class Deserializer {
 public:
  explicit Deserializer(const std::byte* next) : next_(next) {}

  std::int64_t word() {
    std::int64_t value = 0;
    std::memcpy(&value, next_, sizeof value);
    next_ += sizeof value;
    return value;
  }

  Piece piece() { return {word(), word(), pattern()}; }

 private:
  std::vector<std::int64_t> row() {
    std::vector<std::int64_t> values(static_cast<std::size_t>(word()));
    for (std::int64_t& value : values) value = word();
    return values;
  }

  Ref<const Pattern> pattern() {
    const auto number = static_cast<std::size_t>(word());
    if (number == 0) return nullptr;
    if (number <= known_.size()) return known_[number - 1];
    Ref<Pattern> made = known_.emplace_back(make_ref<Pattern>());
    made->count = word();
    if (made->is_loop()) {
      made->stride = word();
      made->body = piece();
      return made;
    }
    made->run_size = word();
    made->displacements = row();
    made->starts = row();
    for (std::int64_t left = word(); left > 0; --left) made->patterns.push_back(pattern());
    return made;
  }

  const std::byte* next_;
  std::vector<Ref<Pattern>> known_;
};

}  // namespace

void TypeLayout::append_runs(std::size_t offset, std::size_t bytes, std::vector<Run>& runs) const {
  RunCollector collector{runs};
  Walk{collector}.elements(element_, extent_, static_cast<std::int64_t>(offset), static_cast<std::int64_t>(bytes));
}

std::vector<std::byte> TypeLayout::serialize() const {
  Serializer out;
  out.put(extent_);
  out.put(element_);
  const auto bytes = std::as_bytes(std::span(out.words));
  return {bytes.begin(), bytes.end()};
}

Ref<const TypeLayout> TypeLayout::deserialize(std::span<const std::byte> serialized) {
  Deserializer in(serialized.data());
  const std::int64_t extent = in.word();
  return make_ref<TypeLayout>(in.piece(), extent);
}

}  // namespace tessera::mpi
