// The parts of the engine that need no job.
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <list>
#include <random>
#include <vector>

#include "mpi/engine/eager_loans.hpp"
#include "mpi/engine/fetch_choice.hpp"
#include "mpi/engine/hand_over.hpp"
#include "mpi/engine/job_facts.hpp"
#include "mpi/engine/matching.hpp"
#include "mpi/engine/vector_copy.hpp"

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

// Where ways of filling are timed, so many fills use each, whichever is the faster.
TEST(HandOver, FillsExactlyItsRangeAtAnyAlignment) {
  for (const Holder holder : {Holder::this_core, Holder::any_core}) {
    expect_exact_range_at_any_alignment([holder](auto... range) { hand_over_bytes(range..., holder); });
  }
  expect_exact_range_at_any_alignment(take_over_bytes);
}

#ifdef __x86_64__
// Only some processors would choose it.
TEST(VectorCopy, FillsExactlyItsRangeAtAnyAlignment) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "it needs AVX2";
  for (const auto copy :
       {copy_in_vectors<Claim::nothing>, copy_in_vectors<Claim::source>, copy_in_vectors<Claim::target>}) {
    expect_exact_range_at_any_alignment(copy);
  }
}
#endif

int loans_among(int sends, EagerLoans& loans, std::chrono::microseconds answer_time) {
  int lent = 0;
  for (const EagerLoans::Clock::time_point start; sends > 0; --sends) {
    if (!loans.take_turn()) continue;
    ++lent;
    loans.note_lent(start);
    loans.note_taken(start + answer_time);
  }
  return lent;
}

TEST(EagerLoans, AreRareWhileTheReceiverIsAwayAndResumeWhenItIsBack) {
  EagerLoans loans;
  EXPECT_EQ(loans_among(1000, loans, std::chrono::milliseconds(20)), 11);
  EXPECT_EQ(loans_among(1000, loans, std::chrono::microseconds(100)), 1000);
}

TEST(EagerLoans, GoOnAfterARareLateAnswer) {
  EagerLoans loans;
  for (int interruption = 0; interruption < 5; ++interruption) {
    EXPECT_EQ(loans_among(1, loans, std::chrono::milliseconds(20)), 1);
    EXPECT_EQ(loans_among(100, loans, std::chrono::microseconds(100)), 100);
  }
}

TEST(EagerLoans, AreEverySecondOfAStreamHoweverLongItsQueue) {
  EagerLoans loans;
  EagerLoans::Clock::time_point now;
  for (int window = 0; window < 3; ++window) {
    for (int send = 0; send < 40; ++send) {
      ASSERT_EQ(loans.take_turn(), send % 2 == 0) << window << ' ' << send;
      if (send % 2 == 0) loans.note_lent(now);
    }
    for (int answer = 0; answer < 20; ++answer) loans.note_taken(now += std::chrono::microseconds(300));
  }
}

constexpr std::size_t kLargeMessage = 4 << 20;

// How many of the turns go to the faster way. So many messages are given their way before any is noted.
int turns_of(Fetch faster, FetchChoice& choice, int turns, int window = 1) {
  int chosen = 0;
  for (int turn = 0; turn < turns; turn += window) {
    std::vector<Fetch> ways(static_cast<std::size_t>(window));
    std::ranges::generate(ways, [&] { return choice.next(); });
    for (const Fetch way : ways) choice.note(way, std::chrono::microseconds(way == faster ? 100 : 120), kLargeMessage);
    chosen += static_cast<int>(std::ranges::count(ways, faster));
  }
  return chosen;
}

TEST(FetchChoice, FollowsWhicheverWayIsFaster) {
  for (const int window : {1, 4, 50}) {
    FetchChoice choice;
    for (const Fetch faster : {Fetch::ask, Fetch::read, Fetch::ask}) {
      turns_of(faster, choice, 25'000, window);
      EXPECT_GE(turns_of(faster, choice, 50'000, window), 49'500) << "window " << window;
    }
  }
}

TEST(FetchChoice, SoonLeavesALeaderThatHasBecomeSlow) {
  FetchChoice choice;
  turns_of(Fetch::read, choice, 3000);
  int reads = 0;
  for (int turn = 0; turn < 60; ++turn) {
    const Fetch way = choice.next();
    reads += way == Fetch::read ? 1 : 0;
    choice.note(way, std::chrono::microseconds(way == Fetch::read ? 200 : 120), kLargeMessage);
  }
  EXPECT_LE(reads, 15);
}

TEST(FetchChoice, IsNotSwayedByOneLongTimingInSix) {
  FetchChoice choice;
  int reads = 0;
  for (int turn = 0; turn < 5000; ++turn) {
    const Fetch way = choice.next();
    const bool is_interrupted = way == Fetch::read && ++reads % 6 == 0;
    choice.note(way, std::chrono::microseconds(is_interrupted ? 9000 : way == Fetch::read ? 100 : 120), kLargeMessage);
  }
  EXPECT_GE(reads, 4900);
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
