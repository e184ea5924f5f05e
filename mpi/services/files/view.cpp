#include "mpi/services/files/view.hpp"

#include <algorithm>
#include <limits>

#include "mpi/base/error.hpp"
#include "mpi/objects/datatypes/layout/walk.hpp"
#include "mpi/objects/datatypes/shape_algebra.hpp"

namespace tessera::mpi::files {
namespace {

// Offsets count from the first byte.
struct Survey {
  std::int64_t last_start = 0;  // of its last run
  std::int64_t end = 0;         // of the same
  std::int64_t runs = 0;
  bool goes_back = false;  // a run starts before the one before it does
  bool overlaps = false;   // or before that one ends

  void append(const Survey& part, std::int64_t at) {
    goes_back |= part.goes_back || at < last_start;
    overlaps |= part.overlaps || at < end;
    last_start = at + part.last_start;
    end = at + part.end;
    runs += part.runs;
  }
};

Survey survey(const Pattern* pattern, std::int64_t size) {
  if (pattern == nullptr) return {0, size, 1};
  if (pattern->is_loop()) {
    const Survey body = survey(pattern->body.pattern.get(), pattern->body.size);
    const std::int64_t last = (pattern->count - 1) * pattern->stride;
    return {last + body.last_start, last + body.end, pattern->count * body.runs,
            body.goes_back || pattern->stride < body.last_start, body.overlaps || pattern->stride < body.end};
  }
  Survey whole;
  for (std::size_t index = 0; index < pattern->displacements.size(); ++index) {
    whole.append(survey(pattern->patterns.empty() ? nullptr : pattern->patterns[index].get(),
                        pattern->starts[index + 1] - pattern->starts[index]),
                 pattern->displacements[index]);
  }
  return whole;
}

struct ByteFinder {
  void run(std::int64_t at, std::int64_t /*size*/) { found = at; }
  void strided(std::int64_t at, std::int64_t /*stride*/, std::int64_t /*count*/, std::int64_t /*size*/) { found = at; }
  void listed(std::int64_t at, const std::int64_t* displacements, std::int64_t count, std::int64_t /*size*/) {
    if (count > 0) found = at + displacements[0];
  }

  std::int64_t found = 0;
};

struct PieceCollector {
  void run(std::int64_t at, std::int64_t size) { pieces.push_back({at, size}); }
  void strided(std::int64_t at, std::int64_t stride, std::int64_t count, std::int64_t size) {
    pieces.push_back(repeat({at, size}, count, stride));
  }
  void listed(std::int64_t at, const std::int64_t* displacements, std::int64_t count, std::int64_t size) {
    for (std::int64_t block = 0; block < count; ++block) run(at + displacements[block], size);
  }

  std::vector<Piece> pieces;
};

}  // namespace

View::View(std::int64_t displacement, const Datatype& etype, const Datatype& filetype,
           const Representation& representation, bool is_writable)
    : displacement_(displacement),
      etype_(etype),
      filetype_(filetype),
      representation_(representation),
      unit_(representation.shape_of(etype).size),
      shape_(shifted(representation.shape_of(filetype), displacement)),
      layout_(make_ref<TypeLayout>(shape_.data, shape_.extent())),
      typical_run_(std::numeric_limits<std::int64_t>::max()) {
  if (displacement < 0) fail(ErrorClass::arg, "argument disp is {}, which is negative", displacement);
  if (unit_ == 0) fail(ErrorClass::type, "argument etype holds no data");
  if (shape_.size % unit_ != 0) {
    fail(ErrorClass::type, "argument filetype has {} bytes, which is not a whole number of etypes of {}", shape_.size,
         unit_);
  }
  if (is_empty()) return;
  if (shape_.true_lb < 0 || shape_.extent() < 0) {
    fail(ErrorClass::io, "argument filetype reaches before the start of the file");
  }
  if (!has_holes()) return;
  const Survey found = survey(shape_.data.pattern.get(), shape_.size);
  if (found.goes_back) fail(ErrorClass::io, "the displacements in argument filetype decrease");
  if (found.overlaps && is_writable)
    fail(ErrorClass::io, "argument filetype overlaps itself, and the file is writable");
  is_ascending_ = !found.overlaps && found.end <= shape_.extent();
  typical_run_ = shape_.size / found.runs;
}

void View::check_reach(std::int64_t position, std::int64_t bytes) const {
  if (is_empty()) return;
  std::int64_t end = 0;
  if (__builtin_add_overflow(position, bytes, &end) ||
      __builtin_mul_overflow(end / shape_.size, shape_.extent(), &end) ||
      __builtin_add_overflow(end, shape_.true_ub, &end)) {
    fail(ErrorClass::arg, "the access goes beyond the largest offset that a file can have");
  }
}

std::int64_t View::offset_of(std::int64_t position) const {
  if (is_empty()) return displacement_;
  ByteFinder finder;
  Walk{finder}.elements(shape_.data, shape_.extent(), position, 1);
  return finder.found;
}

Run View::bounds(std::int64_t position, std::int64_t bytes) const {
  const std::int64_t last = position + bytes - 1;
  const std::int64_t low =
      is_ascending_ ? offset_of(position) : position / shape_.size * shape_.extent() + shape_.true_lb;
  const std::int64_t high = is_ascending_ ? offset_of(last) + 1 : last / shape_.size * shape_.extent() + shape_.true_ub;
  return {low, high - low};
}

std::int64_t View::bytes_before(std::int64_t offset, std::int64_t position, std::int64_t bytes) const {
  if (bytes == 0 || offset_of(position) >= offset) return 0;
  if (offset_of(position + bytes - 1) < offset) return bytes;
  std::int64_t low = 1;
  std::int64_t high = bytes - 1;
  while (low < high) {
    const std::int64_t middle = low + (high - low) / 2;
    if (offset_of(position + middle) < offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

std::int64_t View::end_of(std::int64_t file_size) const {
  if (is_empty()) return 0;
  const std::int64_t filetypes = shape_.extent() > 0 ? file_size / shape_.extent() + 1 : 1;
  return (bytes_before(file_size, 0, filetypes * shape_.size) + unit_ - 1) / unit_;
}

std::vector<Run> View::runs(std::int64_t position, std::int64_t bytes) const {
  std::vector<Run> found;
  layout_->append_runs(static_cast<std::size_t>(position), static_cast<std::size_t>(bytes), found);
  return found;
}

Ref<const TypeLayout> View::part(std::int64_t position, std::int64_t bytes) const {
  PieceCollector collector;
  Walk{collector}.elements(shape_.data, shape_.extent(), position, bytes);
  return make_ref<TypeLayout>(concatenate(std::move(collector.pieces)), 0);
}

}  // namespace tessera::mpi::files
