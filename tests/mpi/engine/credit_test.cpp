#include "mpi/engine/protocol/credit.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <list>
#include <random>

namespace tessera::mpi {
namespace {

constexpr std::int64_t kBudget = 4 << 20;
constexpr int kRanks = 16;

// One sender, and what its receiver holds of it. Frames take no time.
struct Pair {
  explicit Pair(CreditPool& pool) : sender(pool), receiver(pool) {}

  bool send(std::size_t bytes) {
    if (!sender.covers(bytes) && sender.begin_asking()) {
      EXPECT_FALSE(sender.covers(0));
      const std::int64_t granted = receiver.grant(bytes);
      sender.earn(receiver.take_refund());
      sender.end_asking(granted);
    }
    if (!sender.covers(bytes)) return false;
    sender.spend(bytes);
    held.push_back(bytes);
    return true;
  }

  void receive() {
    if (receiver.note_received(held.front())) sender.earn(receiver.take_refund());
    held.pop_front();
  }

  SendCredit sender;
  ReceiveCredit receiver;
  std::deque<std::size_t> held;
};

TEST(Credit, ReceiverNeverHoldsMoreThanItsBudget) {
  std::mt19937 random(1);
  CreditPool pool(kBudget, kRanks);
  std::deque<Pair> pairs;
  for (int rank = 0; rank < kRanks; ++rank) pairs.emplace_back(pool);
  std::int64_t held = 0;
  int refusals = 0;
  for (int step = 0; step < 200'000; ++step) {
    Pair& pair = pairs[random() % (1 + random() % kRanks)];
    const std::size_t bytes = random() % (random() % 8 == 0 ? 100'000 : 100);
    if (random() % 10 < (step / 10'000 % 2 == 0 ? 7U : 2U)) {
      pair.send(bytes) ? held += credit_for(bytes) : ++refusals;
    } else if (!pair.held.empty()) {
      held -= credit_for(pair.held.front());
      pair.receive();
    }
    ASSERT_LE(held, kBudget);
  }
  EXPECT_GT(refusals, 0);
}

TEST(Credit, WhatOneSenderHasBorrowedGoesOnToTheNext) {
  CreditPool pool(kBudget, kRanks);
  std::list<Pair> pairs;
  for (int rank = 0; rank < kRanks; ++rank) {
    Pair& pair = pairs.emplace_back(pool);
    while (pair.send(8)) {
    }
    EXPECT_GE(std::ssize(pair.held) * credit_for(8), kBudget / 4) << rank;
    while (!pair.held.empty()) pair.receive();
  }
}

}  // namespace
}  // namespace tessera::mpi
