// Independent I/O. Small pieces that lie close together get data sieving: the whole range is read, and for
// a write it is patched and written back.
#include <algorithm>

#include "mpi/services/files/io_operation.hpp"

namespace tessera::mpi::files {
namespace {

constexpr std::int64_t kStep = std::int64_t{1} << 20;

class IndependentIo {
 public:
  IndependentIo(const File& file, const IoOperation& operation)
      : system_(file.system()),
        view_(*operation.view),
        operation_(operation),
        is_write_(operation.direction == Direction::write),
        may_sieve_(view_.is_ascending() && view_.typical_run() < kBytesWorthACall &&
                   (!is_write_ || file.may_rewrite_holes())) {}

  std::int64_t run() {
    const Buffer& data = operation_.data;
    if (data.is_contiguous() && !view_.has_holes()) {
      return move({view_.offset_of(operation_.position), operation_.bytes()}, data.base);
    }
    std::int64_t done = 0;
    while (done < operation_.bytes()) {
      const std::int64_t position = operation_.position + done;
      const Step step = plan(position, std::min(operation_.bytes() - done, kStep));
      std::byte* const packed = data.is_contiguous() ? data.base + done : packed_.take(step.bytes).data();
      if (is_write_ && !data.is_contiguous()) data.pack(done, packed, step.bytes);
      const std::int64_t moved =
          step.is_sieved ? sieve(position, step.bytes, packed) : move_each_run(position, step.bytes, packed);
      if (!is_write_ && !data.is_contiguous()) data.unpack(done, packed, moved);
      done += moved;
      if (moved < step.bytes) break;
    }
    return done;
  }

 private:
  struct Step {
    std::int64_t bytes;
    bool is_sieved;
  };

  Step plan(std::int64_t position, std::int64_t bytes) const {
    if (!may_sieve_) return {bytes, false};
    const Run all = view_.bounds(position, bytes);
    const std::int64_t near = view_.bytes_before(all.displacement + std::min(all.size, kStep), position, bytes);
    const std::int64_t span = view_.bounds(position, near).size;
    return {near, span > near && span / kBytesWorthACall < near / view_.typical_run()};
  }

  std::int64_t move(Run run, std::byte* packed) const {
    if (!is_write_) return static_cast<std::int64_t>(system_.read(run.displacement, packed, run.size));
    system_.write(run.displacement, packed, run.size);
    return run.size;
  }

  std::int64_t move_each_run(std::int64_t position, std::int64_t bytes, std::byte* packed) const {
    std::int64_t done = 0;
    for (const Run& run : view_.runs(position, bytes)) {
      const std::int64_t moved = move(run, packed + done);
      done += moved;
      if (moved < run.size) break;
    }
    return done;
  }

  std::int64_t sieve(std::int64_t position, std::int64_t bytes, std::byte* packed) {
    const Run span = view_.bounds(position, bytes);
    const std::span<std::byte> stretch = stretch_.take(span.size);
    std::byte* const file_start = displace(stretch.data(), -span.displacement);
    const auto found = static_cast<std::int64_t>(system_.read(span.displacement, stretch.data(), stretch.size()));
    if (!is_write_) {
      const std::int64_t present = view_.bytes_before(span.displacement + found, position, bytes);
      view_.layout().pack(file_start, position, packed, present);
      return present;
    }
    std::fill(stretch.begin() + found, stretch.end(), std::byte{0});
    view_.layout().unpack(file_start, position, packed, bytes);
    system_.write(span.displacement, stretch.data(), stretch.size());
    return bytes;
  }

  const SystemFile& system_;
  const View& view_;
  const IoOperation& operation_;
  bool is_write_;
  bool may_sieve_;
  GrowingScratch packed_;
  GrowingScratch stretch_;
};

}  // namespace

std::int64_t independent_io(const File& file, const IoOperation& operation) {
  if (operation.bytes() == 0) return 0;
  std::int64_t moved = 0;
  file.consistency().access(operation.view->bounds(operation.position, operation.bytes()), operation.direction,
                            file.is_atomic(), [&] { moved = IndependentIo(file, operation).run(); });
  return moved;
}

}  // namespace tessera::mpi::files
