// Buffers that travel between two processes with the frames in them: whoever receives one may send the next frame in
// it.
//
// Reading a cell has brought its lines into the reader's cache, so filling it again needs nothing from the other core.
// A ring's lines, in contrast, cross twice for each message. Nothing is ever given back: a process that holds no cell
// writes into its ring.
#pragma once

#include <tessera/transport.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "segment.hpp"

namespace tessera::shm {

// Each of the two processes may bring a pool of cells.
enum class Pool : std::uint32_t { own, peers };

// As its holder names it.
struct Cell {
  Pool pool;
  std::uint32_t offset;
  std::uint32_t capacity;
};

// What goes through the ring in place of the frame.
struct CellTicket {
  Cell cell;
  std::uint32_t size;
};

// The cells of one pair of processes that this one holds now.
class Cells {
 public:
  void add_own_pool(std::byte* memory, std::uint32_t bytes) {
    pools_[static_cast<std::size_t>(Pool::own)] = {memory, bytes};
    const std::uint32_t stride = std::min(kLargestData, bytes / 4) + kApart;
    for (std::uint32_t index = bytes / stride; index-- > 0;) {
      held_.push_back({Pool::own, index * stride + kGap, stride - kGap});
    }
  }
  void set_peers_pool(std::byte* memory, std::uint32_t bytes) {
    pools_[static_cast<std::size_t>(Pool::peers)] = {memory, bytes};
  }

  bool can_carry(std::size_t size) const {
    return size >= kSmallestFrame && !held_.empty() && size <= held_.back().capacity;
  }
  // The one that came last is the likeliest to be in the cache still.
  std::byte* next_frame() const { return frame_in(held_.back()); }
  CellTicket hand_out(std::size_t size) {
    Cell cell = held_.back();
    held_.pop_back();
    cell.pool = cell.pool == Pool::own ? Pool::peers : Pool::own;
    return {cell, static_cast<std::uint32_t>(size)};
  }

  // Whether a ticket from the peer names a cell within one of the two pools.
  bool accepts(const CellTicket& ticket) const {
    const Cell& cell = ticket.cell;
    if (cell.pool > Pool::peers || held_.size() >= kMostHeld || cell.offset % kLineBytes != kGap) return false;
    return ticket.size > 0 && ticket.size <= cell.capacity &&
           std::size_t{cell.offset} + cell.capacity <= pools_[static_cast<std::size_t>(cell.pool)].size();
  }
  std::byte* frame_in(const Cell& cell) const { return &pools_[static_cast<std::size_t>(cell.pool)][cell.offset]; }
  void keep(const Cell& cell) { held_.push_back(cell); }

 private:
  // Below this, looking at the ticket first costs more than the cell saves.
  static constexpr std::size_t kSmallestFrame = 256;
  static constexpr std::uint32_t kLargestData = 32 << 10;
  static constexpr std::size_t kMostHeld = 2 * kLargeRingBytes / kLargestData;
  // A frame's data then fills whole lines.
  static constexpr std::uint32_t kGap = kLineBytes - TESSERA_FRAME_PREFIX;

  std::array<std::span<std::byte>, 2> pools_;
  std::vector<Cell> held_;
};

}  // namespace tessera::shm
