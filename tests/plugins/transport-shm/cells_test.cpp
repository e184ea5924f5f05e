#include "plugins/transport-shm/cells.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <deque>
#include <random>
#include <vector>

namespace tessera::shm {
namespace {

constexpr std::uint32_t kPoolBytes = 64 << 10;

struct Side {
  alignas(kLineBytes) std::array<std::byte, kPoolBytes> pool;
  Cells cells;
  std::deque<std::pair<CellTicket, std::byte>> arriving;  // with what the frame was filled with
};

TEST(Cells, NoFrameIsOverwrittenOnItsWayAndNoCellIsLost) {
  std::mt19937 random(1);
  std::vector<Side> sides(2);
  for (std::size_t side = 0; side < 2; ++side) {
    sides[side].cells.add_own_pool(sides[side].pool.data(), kPoolBytes);
    sides[1 - side].cells.set_peers_pool(sides[side].pool.data(), kPoolBytes);
  }
  int carried = 0;
  for (int step = 0; step < 20'000; ++step) {
    const std::size_t turn = random() % 2;
    Side& own = sides[turn];
    const std::size_t size = 1 + random() % (20 << 10);
    if (random() % 2 == 0 && own.cells.can_carry(size)) {
      const auto filling = static_cast<std::byte>(random());
      ASSERT_EQ(reinterpret_cast<std::uintptr_t>(own.cells.next_frame() + TESSERA_FRAME_PREFIX) % kLineBytes, 0U);
      std::fill_n(own.cells.next_frame(), size, filling);
      sides[1 - turn].arriving.emplace_back(own.cells.hand_out(size), filling);
    } else if (!own.arriving.empty()) {
      const auto [ticket, filling] = own.arriving.front();
      own.arriving.pop_front();
      ASSERT_TRUE(own.cells.accepts(ticket));
      const std::byte* frame = own.cells.frame_in(ticket.cell);
      ASSERT_TRUE(frame[0] == filling && std::memcmp(frame, frame + 1, ticket.size - 1) == 0) << "step " << step;
      own.cells.keep(ticket.cell);
      ++carried;
    }
  }
  EXPECT_GT(carried, 4000);
}

}  // namespace
}  // namespace tessera::shm
