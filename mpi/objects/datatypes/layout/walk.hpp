// Visits the runs that hold a range of packed bytes, in order. A visitor has these members, where `at` counts from
// the buffer's base:
//   run(at, size)
//   strided(at, stride, count, size)
//   listed(at, displacements, count, size)
#pragma once

#include <algorithm>
#include <cstdint>

#include "mpi/objects/datatypes/layout/pattern.hpp"

namespace tessera::mpi {

template <class Visitor>
class Walk {
 public:
  explicit Walk(Visitor& visitor) : visitor_(visitor) {}

  // Over as many elements as it takes.
  void elements(const Piece& element, std::int64_t extent, std::int64_t offset, std::int64_t bytes) {
    if (bytes == 0) return;
    const Pattern* const inner = element.pattern.get();
    if (inner == nullptr && element.size == extent) return visitor_.run(element.displacement + offset, bytes);
    if (inner != nullptr && inner->is_loop() && inner->count * inner->stride == extent) {
      return part_of_loop(inner->body, inner->stride, element.displacement, offset, bytes);
    }
    part_of_loop(element, extent, element.displacement, offset, bytes);
  }

 private:
  void part(const Pattern* pattern, std::int64_t at, std::int64_t offset, std::int64_t bytes) {
    if (pattern == nullptr) return visitor_.run(at + offset, bytes);
    if (pattern->is_loop()) return part_of_loop(pattern->body, pattern->stride, at, offset, bytes);
    part_of_list(*pattern, at, offset, bytes);
  }

  void part_of_loop(const Piece& body, std::int64_t stride, std::int64_t at, std::int64_t offset, std::int64_t bytes) {
    if (offset != 0) {
      at += offset / body.size * stride;
      offset %= body.size;
    }
    if (offset != 0) {
      const std::int64_t head = std::min(bytes, body.size - offset);
      part(body.pattern.get(), at, offset, head);
      at += stride;
      bytes -= head;
    }
    const std::int64_t count = bytes / body.size;
    if (count != 0) loop(body, stride, at, count);
    bytes -= count * body.size;
    if (bytes != 0) part(body.pattern.get(), at + count * stride, 0, bytes);
  }

  void part_of_list(const Pattern& list, std::int64_t at, std::int64_t offset, std::int64_t bytes) {
    std::size_t first = entry_holding(list, offset);
    const std::int64_t end = offset + bytes;
    if (offset != list.starts[first]) {
      const std::int64_t head = std::min(end, list.starts[first + 1]) - offset;
      part(pattern_of(list, first), at + list.displacements[first], offset - list.starts[first], head);
      if (head == bytes) return;
      ++first;
    }
    const std::size_t last = entry_holding(list, end);
    entries(list, at, first, last);
    if (end != list.starts[last])
      part(pattern_of(list, last), at + list.displacements[last], 0, end - list.starts[last]);
  }

  void whole(const Pattern& pattern, std::int64_t at) {
    if (pattern.is_loop()) return loop(pattern.body, pattern.stride, at, pattern.count);
    entries(pattern, at, 0, pattern.displacements.size());
  }

  void loop(const Piece& body, std::int64_t stride, std::int64_t at, std::int64_t count) {
    if (!body.pattern) return visitor_.strided(at, stride, count, body.size);
    for (std::int64_t turn = 0; turn < count; ++turn) whole(*body.pattern, at + turn * stride);
  }

  void entries(const Pattern& list, std::int64_t at, std::size_t first, std::size_t last) {
    const std::int64_t* const displacements = list.displacements.data();
    if (list.run_size != 0) {
      return visitor_.listed(at, displacements + first, static_cast<std::int64_t>(last - first), list.run_size);
    }
    const std::int64_t* const starts = list.starts.data();
    const Ref<const Pattern>* const patterns = list.patterns.empty() ? nullptr : list.patterns.data();
    for (std::size_t entry = first; entry < last; ++entry) {
      if (patterns != nullptr && patterns[entry]) {
        whole(*patterns[entry], at + displacements[entry]);
      } else {
        visitor_.run(at + displacements[entry], starts[entry + 1] - starts[entry]);
      }
    }
  }

  static const Pattern* pattern_of(const Pattern& list, std::size_t entry) {
    return list.patterns.empty() ? nullptr : list.patterns[entry].get();
  }

  // For the list's end, this is the number of entries.
  static std::size_t entry_holding(const Pattern& list, std::int64_t offset) {
    if (list.run_size != 0) return static_cast<std::size_t>(offset / list.run_size);
    return static_cast<std::size_t>(std::ranges::upper_bound(list.starts, offset) - list.starts.begin() - 1);
  }

  Visitor& visitor_;
};

}  // namespace tessera::mpi
