#include "manager/smpd/jobs/slot_ledger.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>
#include <random>
#include <string>

namespace tessera::manager {
namespace {

const service::Caller kAda{"ada", "alpha"};

TEST(SlotLedger, CountsAJobOnceAndForAsLongAsItIsHeld) {
  SlotLedger ledger;
  auto claimed = ledger.open(kAda, "one");
  auto hosted = ledger.open(kAda, "one");
  EXPECT_TRUE(ledger.claim(*claimed, {.ranks = 2, .slots_per_rank = 3, .limit = 6}, false).is_granted);
  SlotLedger::raise(*hosted, 2);
  EXPECT_EQ(ledger.load().used, 6);
  EXPECT_EQ(ledger.load().ranks_of("ada"), 2);
  claimed.reset();
  hosted.reset();
  EXPECT_EQ(ledger.load().used, 0);
}

TEST(SlotLedger, AnotherUsersJobOfTheSameIdReleasesNothing) {
  SlotLedger ledger;
  const auto hers = ledger.open(kAda, "one");
  SlotLedger::raise(*hers, 2);
  ledger.release(*ledger.open({"bob", "alpha"}, "one"));
  EXPECT_EQ(ledger.load().used, 2);
}

TEST(SlotLedger, ASilentWaiterLetsOthersPass) {
  SlotLedger ledger;
  const auto older = ledger.open(kAda, "older");
  const auto younger = ledger.open(kAda, "younger");
  const service::Claim claim{.ranks = 1, .limit = 1, .ticket = 2};
  ledger.claim(*older, {.ticket = 1}, false);
  EXPECT_FALSE(ledger.claim(*younger, claim, false).is_granted);
  older->renewed -= SlotLedger::kLease;
  EXPECT_TRUE(ledger.claim(*younger, claim, false).is_granted);
}

TEST(SlotLedger, HugeClaimsDoNotOverflow) {
  constexpr auto kMost = std::numeric_limits<std::int32_t>::max();
  constexpr auto kAny = std::numeric_limits<std::int64_t>::max();
  SlotLedger ledger;
  const std::array holds{ledger.open(kAda, "one"), ledger.open(kAda, "two"), ledger.open(kAda, "three")};
  for (const auto& hold : holds) ledger.claim(*hold, {"", kMost, kMost, kAny, kAny}, false);
  EXPECT_GT(ledger.load().used, 0);
  EXPECT_LT(ledger.load().last_ticket, kAny);
}

TEST(SlotLedger, GrantsExactlyWhatFitsToTheOldestTicket) {
  constexpr int kSlots = 8;
  constexpr int kJobs = 6;
  SlotLedger ledger;
  std::array<std::shared_ptr<SlotLedger::Hold>, kJobs> holds;
  std::array<int, kJobs> held{};
  std::mt19937 random(19);  // NOLINT(cert-msc*): the same steps each time
  for (int step = 0; step < 5000; ++step) {
    const std::size_t job = random() % kJobs;
    if (held[job] > 0) {
      holds[job].reset();
      held[job] = 0;
      continue;
    }
    if (!holds[job]) holds[job] = ledger.open(kAda, std::to_string(job));
    const int ranks = static_cast<int>(random() % kSlots) + 1;
    const bool is_drained = random() % 10 == 0;
    int used = 0;
    bool has_elder = false;
    for (std::size_t other = 0; other < kJobs; ++other) {
      used += held[other];
      has_elder = has_elder || (other < job && holds[other] && held[other] == 0);
    }
    const service::Claim claim{.ranks = ranks, .limit = kSlots, .ticket = static_cast<std::int64_t>(job) + 1};
    const service::Load load = ledger.claim(*holds[job], claim, is_drained);
    ASSERT_EQ(load.used, used);
    ASSERT_EQ(load.is_granted, !is_drained && !has_elder && used + ranks <= kSlots);
    if (load.is_granted) held[job] = ranks;
  }
}

}  // namespace
}  // namespace tessera::manager
