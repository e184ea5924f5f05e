// The range of the file that an aggregator reads or writes for all, in one round.
#pragma once

#include <cstdint>
#include <span>

#include "mpi/services/files/io_operation.hpp"

namespace tessera::mpi::files {

class CollectiveBuffer {
 public:
  // Forgets the last range.
  void place(Run range);
  // Where a rank's bytes lie here. Without a layout, they are all of `bounds`.
  Buffer buffer_for(Run bounds, std::int64_t bytes, const TypeLayout* layout) const;

  void read(const File& file);

  // Only the bytes of buffers that have been marked are changed in the file.
  void clear_marks();
  void mark(const Buffer& filled);
  void write(const File& file);

 private:
  void write_marked(const File& file);
  // The first byte from `from` on that has this mark, or the end.
  std::size_t find(std::byte mark, std::size_t from) const;
  bool has_dense_holes() const;
  void fill_holes_from(const SystemFile& system);

  Run range_;
  std::span<std::byte> data_;
  std::span<std::byte> marks_;  // one for each byte of data
  GrowingScratch data_room_;
  GrowingScratch marks_room_;
  GrowingScratch old_room_;
};

}  // namespace tessera::mpi::files
