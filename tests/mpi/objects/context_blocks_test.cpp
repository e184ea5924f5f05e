#include "mpi/objects/communicators/context_blocks.hpp"

#include <gtest/gtest.h>

namespace tessera::mpi {
namespace {

constexpr ContextId block(std::int64_t number) {
  return ContextId{static_cast<std::uint32_t>(number * kContextsPerBlock)};
}

TEST(ContextBlocks, StartAgainAfterTheLastAndPassOverThoseInUse) {
  ContextBlocks blocks(block(-3));
  const auto is_in_use = [](ContextId asked) { return asked == block(2) || asked == block(4); };
  EXPECT_EQ(blocks.take(is_in_use), block(-2));
  EXPECT_FALSE(blocks.is_reusing());
  EXPECT_EQ(blocks.take(is_in_use), block(3));
  EXPECT_EQ(blocks.take(is_in_use), block(5));
  EXPECT_TRUE(blocks.is_reusing());
}

}  // namespace
}  // namespace tessera::mpi
