// The parts of the engine that need no job.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <random>
#include <vector>

#include "mpi/base/copy/copy.hpp"
#include "mpi/engine/job/job_facts.hpp"
#include "mpi/engine/match/queues.hpp"

namespace tessera::mpi {
namespace {

// Queues swell and drain in turn, so that both the scan and the indexes get their share.
class Traffic {
 public:
  explicit Traffic(unsigned seed) : random_(seed), tags_(1 + seed % 5 * 10) {}

  unsigned below(unsigned bound) { return random_() % bound; }
  bool wants_to_add(int step) { return below(10) < (step / 200 % 2 == 0 ? 7U : 2U); }

  Envelope message() { return {ContextId{below(2)}, static_cast<int>(below(3)), static_cast<int>(below(tags_))}; }
  Envelope pattern() {
    Envelope pattern = message();
    if (below(5) == 0) pattern.source = kAnySource;
    if (below(5) == 0) pattern.tag = kAnyTag;
    return pattern;
  }

 private:
  std::mt19937 random_;
  unsigned tags_;
};

TEST(Matching, MessageTakesOldestReceiveThatAcceptsIt) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Traffic traffic(seed);
    PostedQueue queue;
    std::list<PostedEntry> in_order;
    for (int step = 0; step < 2000; ++step) {
      if (traffic.wants_to_add(step)) {
        in_order.emplace_back().key = traffic.pattern();
        queue.add(in_order.back());
      } else if (traffic.below(8) == 0 && !in_order.empty()) {
        const auto cancelled = std::next(in_order.begin(), traffic.below(static_cast<unsigned>(in_order.size())));
        queue.remove(*cancelled);
        in_order.erase(cancelled);
      } else {
        const Envelope message = traffic.message();
        const auto oldest = std::ranges::find_if(in_order, [&](auto& entry) { return entry.key.accepts(message); });
        ASSERT_EQ(queue.take(message), oldest == in_order.end() ? nullptr : &*oldest) << "seed " << seed;
        if (oldest != in_order.end()) in_order.erase(oldest);
      }
    }
  }
}

TEST(Matching, ReceiveFindsOldestMessageThatItAccepts) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Traffic traffic(seed);
    UnexpectedQueue queue;
    std::list<UnexpectedEntry> in_order;
    for (int step = 0; step < 2000; ++step) {
      if (traffic.wants_to_add(step)) {
        queue.add(in_order.emplace_back(traffic.message()));
        continue;
      }
      const Envelope pattern = traffic.pattern();
      const auto oldest = std::ranges::find_if(in_order, [&](auto& entry) { return pattern.accepts(entry.envelope); });
      ASSERT_EQ(queue.find(pattern), oldest == in_order.end() ? nullptr : &*oldest) << "seed " << seed;
      const bool is_probe = traffic.below(4) == 0;
      if (oldest == in_order.end() || is_probe) continue;
      queue.remove(*oldest);
      in_order.erase(oldest);
    }
  }
}

template <class Copy>
void expect_exact_range_at_any_alignment(const Copy& copy) {
  constexpr std::size_t kSizes = 12 << 10;
  std::mt19937 random(1);
  std::vector<std::byte> from(kSizes + 128);
  std::ranges::generate(from, [&] { return static_cast<std::byte>(random() | 1); });
  for (std::size_t fill = 0; fill < 3000; ++fill) {
    const std::size_t bytes = fill < 300 ? fill : random() % kSizes;
    const std::byte* const source = &from[random() % 128];
    const std::size_t offset = random() % 128;
    std::vector<std::byte> expected(from.size());
    std::vector<std::byte> filled(from.size());
    std::copy_n(source, bytes, &expected[offset]);
    copy(&filled[offset], source, bytes);
    ASSERT_EQ(std::memcmp(filled.data(), expected.data(), filled.size()), 0) << bytes << " bytes at " << offset;
  }
}

TEST(Copies, FillExactlyTheirRangeAtAnyAlignment) {
  for (const CopyTable& table : usable_copy_tables()) {
    SCOPED_TRACE(table.processor);
    for (const auto copy : {table.into_remote_lines, table.into_local_lines, table.out_of_shared, table.large_private,
                            table.with_window}) {
      expect_exact_range_at_any_alignment(copy);
    }
  }
}

TEST(ProcessMapping, RepeatsUntilEveryRankHasANode) {
  EXPECT_EQ(parse_process_mapping("(vector,(0,2,2))", 6), (std::vector{0, 0, 1, 1, 0, 0}));
  EXPECT_EQ(parse_process_mapping("(vector,(0,1,3),(1,2,1))", 5), (std::vector{0, 0, 0, 1, 2}));
}

TEST(ProcessMapping, RefusesWhatItCannotRead) {
  for (const char* text : {"", "(vector,)", "(vector,(0,2))", "(vector,(0,0,1))", "(vector,(0,1,x))", "(list,(0,1,1))",
                           "(vector,(0,1,99999999999))"}) {
    EXPECT_EQ(parse_process_mapping(text, 4), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace tessera::mpi
