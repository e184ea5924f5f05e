// The inner loops of packing. A call of memcpy costs more than a small block does, so the usual sizes have loops in
// which the size is a constant.
#include <cstring>
#include <utility>

#include "mpi/objects/datatypes/layout/type_layout.hpp"
#include "mpi/objects/datatypes/layout/walk.hpp"

namespace tessera::mpi {
namespace {

enum class Direction { pack, unpack };

std::uint64_t word_at(const std::byte* place) {
  std::uint64_t word = 0;
  std::memcpy(&word, place, sizeof word);
  return word;
}

template <Direction Way>
class Mover {
 public:
  Mover(const std::byte* base, const std::byte* packed) : base_(base), packed_(const_cast<std::byte*>(packed)) {}

  void run(std::int64_t at, std::int64_t size) {
    std::byte* const packed = std::exchange(packed_, packed_ + size);
    move(displace(base_, at), packed, static_cast<std::size_t>(size));
  }

  void strided(std::int64_t at, std::int64_t stride, std::int64_t count, std::int64_t size) {
    blocks([first = displace(base_, at), stride](std::int64_t block) { return displace(first, block * stride); }, count,
           size);
  }

  void listed(std::int64_t at, const std::int64_t* displacements, std::int64_t count, std::int64_t size) {
    blocks([first = displace(base_, at),
            displacements](std::int64_t block) { return displace(first, displacements[block]); },
           count, size);
  }

 private:
  template <std::size_t Size>
  static void move(std::byte* user, std::byte* packed) {
    if constexpr (Way == Direction::pack) {
      std::memcpy(packed, user, Size);
    } else {
      std::memcpy(user, packed, Size);
    }
  }

  // Any size from one to two times `Size`, as two copies that overlap.
  template <std::size_t Size>
  static void move_ends(std::byte* user, std::byte* packed, std::size_t size) {
    move<Size>(user, packed);
    move<Size>(user + size - Size, packed + size - Size);
  }

  static void move(std::byte* user, std::byte* packed, std::size_t size) {
    if (size > 16 && size <= 32) return move_ends<16>(user, packed, size);
    if (size > 32 && size <= 64) return move_ends<32>(user, packed, size);
    if constexpr (Way == Direction::pack) {
      copy_bytes(packed, user, size);
    } else {
      copy_bytes(user, packed, size);
    }
  }

  template <class Locate>
  void blocks(Locate locate, std::int64_t count, std::int64_t size) {
    std::byte* const packed = std::exchange(packed_, packed_ + count * size);
    switch (size) {
      case 1:
        return equal_blocks<1>(locate, count, packed);
      case 2:
        return equal_blocks<2>(locate, count, packed);
      case 4:
        return equal_blocks<4>(locate, count, packed);
      case 8:
        return equal_blocks<8>(locate, count, packed);
      case 16:
        return equal_blocks<16>(locate, count, packed);
      default:
        for (std::int64_t block = 0; block < count; ++block) {
          move(locate(block), packed + block * size, static_cast<std::size_t>(size));
        }
    }
  }

  template <std::size_t Size, class Locate>
  static void equal_blocks(Locate locate, std::int64_t count, std::byte* packed) {
    std::int64_t block = 0;
    if constexpr (Way == Direction::pack && Size == 8) {
      // Stores set the pace, so two blocks share one.
#pragma GCC unroll 4
      for (; block + 1 < count; block += 2, packed += 2 * Size) {
        using Pair [[gnu::vector_size(16)]] = std::uint64_t;
        const Pair pair{word_at(locate(block)), word_at(locate(block + 1))};
        std::memcpy(packed, &pair, sizeof pair);
      }
    }
#pragma GCC unroll 4
    for (; block < count; ++block, packed += Size) move<Size>(locate(block), packed);
  }

  const std::byte* base_;
  std::byte* packed_;
};

}  // namespace

void TypeLayout::pack(const std::byte* base, std::size_t offset, std::byte* packed, std::size_t bytes) const {
  Mover<Direction::pack> mover(base, packed);
  Walk{mover}.elements(element_, extent_, static_cast<std::int64_t>(offset), static_cast<std::int64_t>(bytes));
}

void TypeLayout::unpack(std::byte* base, std::size_t offset, const std::byte* packed, std::size_t bytes) const {
  Mover<Direction::unpack> mover(base, packed);
  Walk{mover}.elements(element_, extent_, static_cast<std::int64_t>(offset), static_cast<std::int64_t>(bytes));
}

}  // namespace tessera::mpi
