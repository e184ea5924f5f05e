// Layouts on their way to another process, for one-sided accesses and two-phase I/O.
#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "mpi/base/error.hpp"
#include "mpi/objects/datatypes/layout/type_layout.hpp"

namespace tessera::mpi {
namespace {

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

// Datatypes nest at most 2,048 deep. Each further loop at least doubles the size, so there are fewer than 64.
constexpr int kDeepestPattern = 2048 + 64;

void require_in_layout(bool holds) {
  if (!holds) fail(ErrorClass::intern, "another process has sent a malformed datatype");
}

bool is_offset(std::int64_t value) { return value >= -kLargestOffset && value <= kLargestOffset; }

std::int64_t checked_offset(std::int64_t value) {
  require_in_layout(is_offset(value));
  return value;
}

std::int64_t product_offset(std::int64_t left, std::int64_t right) {
  std::int64_t product = 0;
  require_in_layout(!__builtin_mul_overflow(left, right, &product));
  return checked_offset(product);
}

// Checks all that Walk takes for granted, and measures each pattern as Walk will visit it.
class Deserializer {
 public:
  struct Measures {
    std::int64_t size = 0;  // 0 while a pattern is being read, so that it cannot hold itself
    std::int64_t low = 0;
    std::int64_t high = 0;
    int depth = 0;
  };

  explicit Deserializer(std::span<const std::byte> serialized) : rest_(serialized) {}

  std::int64_t word() {
    std::int64_t value = 0;
    require_in_layout(rest_.size() >= sizeof value);
    std::memcpy(&value, rest_.data(), sizeof value);
    rest_ = rest_.subspan(sizeof value);
    return value;
  }

  // The measures count from the piece's displacement.
  Measures read_piece(Piece& piece) {
    piece.displacement = checked_offset(word());
    piece.size = checked_offset(word());
    return read_pattern(piece.pattern, piece.size);
  }

  bool is_at_end() const { return rest_.empty(); }

 private:
  struct Known {
    Ref<const Pattern> pattern;
    Measures measures;
  };

  std::vector<std::int64_t> row() {
    const auto count = static_cast<std::uint64_t>(word());
    require_in_layout(count <= rest_.size() / sizeof(std::int64_t));
    std::vector<std::int64_t> values(count);
    for (std::int64_t& value : values) value = checked_offset(word());
    return values;
  }

  Measures read_pattern(Ref<const Pattern>& pattern, std::int64_t size) {
    require_in_layout(size > 0);
    const auto number = static_cast<std::uint64_t>(word());
    if (number == 0) return {size, 0, size};
    require_in_layout(number <= known_.size() + 1);
    if (number > known_.size()) define_pattern();
    const Known& known = known_[number - 1];
    require_in_layout(known.measures.size == size);
    pattern = known.pattern;
    return known.measures;
  }

  void define_pattern() {
    require_in_layout(++nesting_ <= kDeepestPattern);
    const std::size_t index = known_.size();
    const Ref<Pattern> made = make_ref<Pattern>();
    known_.push_back({made, {}});
    made->count = word();
    Measures measures = made->is_loop() ? read_loop(*made) : read_list(*made);
    require_in_layout(++measures.depth <= kDeepestPattern && is_offset(measures.low) && is_offset(measures.high));
    known_[index].measures = measures;
    --nesting_;
  }

  Measures read_loop(Pattern& loop) {
    require_in_layout(loop.count > 0);
    loop.stride = word();
    const Measures body = read_piece(loop.body);
    const std::int64_t last = product_offset(loop.count, loop.stride) - loop.stride;
    return {product_offset(loop.count, body.size), body.low + std::min<std::int64_t>(last, 0),
            body.high + std::max<std::int64_t>(last, 0), body.depth};
  }

  Measures read_list(Pattern& list) {
    list.run_size = word();
    list.displacements = row();
    list.starts = row();
    const std::size_t entries = list.displacements.size();
    const auto patterns = static_cast<std::uint64_t>(word());
    require_in_layout(entries > 0 && list.starts.size() == entries + 1 && list.starts.front() == 0);
    require_in_layout(patterns == 0 || (patterns == entries && list.run_size == 0));
    list.patterns.resize(patterns);

    Measures all{list.starts.back(), kLargestOffset, -kLargestOffset};
    for (std::size_t entry = 0; entry < entries; ++entry) {
      const std::int64_t size = list.starts[entry + 1] - list.starts[entry];
      require_in_layout(size > 0 && (list.run_size == 0 || list.run_size == size));
      const Measures inner = patterns == 0 ? Measures{size, 0, size} : read_pattern(list.patterns[entry], size);
      all.low = std::min(all.low, list.displacements[entry] + inner.low);
      all.high = std::max(all.high, list.displacements[entry] + inner.high);
      all.depth = std::max(all.depth, inner.depth);
    }
    return all;
  }

  std::span<const std::byte> rest_;
  std::vector<Known> known_;
  int nesting_ = 0;
};

}  // namespace

std::vector<std::byte> TypeLayout::serialize() const {
  Serializer out;
  out.put(extent_);
  out.put(element_);
  const auto bytes = std::as_bytes(std::span(out.words));
  return {bytes.begin(), bytes.end()};
}

ReceivedLayout ReceivedLayout::deserialize(std::span<const std::byte> serialized) {
  Deserializer in(serialized);
  // A type may be resized to any extent. Beyond this one, no memory holds a second element either way.
  const std::int64_t extent = std::clamp(in.word(), -kLargestOffset, kLargestOffset);
  Piece element;
  const Deserializer::Measures measures = in.read_piece(element);
  require_in_layout(in.is_at_end());
  return {make_ref<TypeLayout>(element, extent),
          {element.displacement + measures.low, measures.high - measures.low},
          element.size,
          extent};
}

std::optional<Run> ReceivedLayout::span_of(std::int64_t bytes) const {
  std::int64_t last = 0;
  if (__builtin_mul_overflow((bytes - 1) / element_size, extent, &last) || !is_offset(last)) return std::nullopt;
  return Run{element_span.displacement + std::min<std::int64_t>(last, 0), element_span.size + std::max(last, -last)};
}

}  // namespace tessera::mpi
