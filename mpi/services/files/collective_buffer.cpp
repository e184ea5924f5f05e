#include "mpi/services/files/collective_buffer.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace tessera::mpi::files {
namespace {

constexpr std::byte kHole{0};
constexpr std::byte kFilled{0xff};

void read_or_zero(const SystemFile& system, std::int64_t offset, std::span<std::byte> data) {
  std::ranges::fill(data.subspan(system.read(offset, data.data(), data.size())), std::byte{0});
}

}  // namespace

void CollectiveBuffer::place(Run range) {
  range_ = range;
  data_ = data_room_.take(range.size);
}

Buffer CollectiveBuffer::buffer_for(Run bounds, std::int64_t bytes, const TypeLayout* layout) const {
  const std::int64_t base = layout != nullptr ? 0 : bounds.displacement;
  return {displace(data_.data(), base - range_.displacement), static_cast<std::size_t>(bytes), layout};
}

void CollectiveBuffer::read(const File& file) {
  file.consistency().access(range_, Direction::read, false,
                            [&] { read_or_zero(file.system(), range_.displacement, data_); });
}

void CollectiveBuffer::clear_marks() {
  marks_ = marks_room_.take(range_.size);
  std::memset(marks_.data(), static_cast<int>(kHole), marks_.size());
}

// Counting bytes would not do, since ranks may overlap.
void CollectiveBuffer::mark(const Buffer& filled) {
  std::array<std::byte, 8192> source;
  source.fill(kFilled);
  Buffer marks = filled;
  const auto address = [](const std::byte* pointer) { return reinterpret_cast<std::intptr_t>(pointer); };
  marks.base = displace(filled.base, address(marks_.data()) - address(data_.data()));
  for (std::size_t done = 0; done < marks.bytes; done += source.size()) {
    marks.unpack(done, source.data(), std::min(source.size(), marks.bytes - done));
  }
}

void CollectiveBuffer::write(const File& file) {
  file.consistency().access(range_, Direction::write, false, [&] { write_marked(file); });
}

void CollectiveBuffer::write_marked(const File& file) {
  const SystemFile& system = file.system();
  std::size_t end = find(kHole, 0);
  if (end < data_.size() && file.may_rewrite_holes() && has_dense_holes()) {
    fill_holes_from(system);
    end = data_.size();
  }
  for (std::size_t start = 0; start < data_.size(); start = find(kFilled, end), end = find(kHole, start)) {
    system.write(range_.displacement + static_cast<std::int64_t>(start), &data_[start], end - start);
  }
}

std::size_t CollectiveBuffer::find(std::byte mark, std::size_t from) const {
  const void* const found = std::memchr(marks_.data() + from, static_cast<int>(mark), marks_.size() - from);
  return found != nullptr ? static_cast<std::size_t>(static_cast<const std::byte*>(found) - marks_.data())
                          : marks_.size();
}

bool CollectiveBuffer::has_dense_holes() const {
  std::int64_t calls_worth = range_.size / kBytesWorthACall;
  for (std::size_t hole = find(kHole, 0); hole < marks_.size(); hole = find(kHole, find(kFilled, hole))) {
    if (--calls_worth < 0) return true;
  }
  return false;
}

void CollectiveBuffer::fill_holes_from(const SystemFile& system) {
  const std::span<std::byte> old = old_room_.take(range_.size);
  read_or_zero(system, range_.displacement, old);
  const std::span<std::byte> data = data_;
  const std::span<const std::byte> marks = marks_;
  for (std::size_t at = 0; at < data.size(); ++at) data[at] = (data[at] & marks[at]) | (old[at] & ~marks[at]);
}

}  // namespace tessera::mpi::files
