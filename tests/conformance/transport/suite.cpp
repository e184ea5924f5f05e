// The promises of transport.h, one a test. All parties live in this process.
#include <gtest/gtest.h>

#include <list>
#include <random>
#include <thread>

#include "fixture.hpp"

namespace tessera::conformance {
namespace {

// Most are small, and some are as large as the link allows.
Messages random_messages(const Party& from, const Party::Peer& to, std::size_t count, std::mt19937_64& random) {
  Messages messages;
  while (messages.size() < count) {
    const std::size_t choice = random() % 16;
    if (choice == 0 && from.calls.send != nullptr) {
      messages.push_back(
          {pattern(1 + random() % TESSERA_HEAD_MAX, random()), pattern(1 + random() % 300'000, random())});
    } else {
      const std::size_t size = choice == 1 ? to.limits.frame : 1 + random() % (choice < 5 ? to.limits.frame : 100);
      messages.push_back({pattern(size, random())});
    }
  }
  return messages;
}

TEST_F(Transport, AddressIsShortAndPrintable) {
  EXPECT_FALSE(a.address().empty());
  EXPECT_LE(a.address().size(), std::size_t{TESSERA_ADDRESS_MAX});
  for (const char letter : a.address()) EXPECT_TRUE(letter > ' ' && letter <= '~' && letter != '=' && letter != ';');
}

TEST_F(Transport, ReachesItsOwnKindAndNoNonsense) {
  EXPECT_NE(a.calls.reaches(a.endpoint(), b.address().c_str()), 0);
  for (const char* nonsense : {"", ",", "nowhere", ":::"}) EXPECT_EQ(a.calls.reaches(a.endpoint(), nonsense), 0);
}

TEST_F(Transport, LinkCarriesFramesOfTheMinimumSize) {
  EXPECT_GE(a.connect(b).limits.frame, std::size_t{TESSERA_FRAME_MIN});
}

TEST_F(Transport, FramesOfEverySmallSizeArriveWhole) {
  Messages messages;
  for (std::size_t size = 1; size <= 300; ++size) a.post(b, messages.emplace_back(Message{pattern(size, size)}));
  EXPECT_TRUE(arrive_at_b(messages));
}

TEST_F(Transport, MixedMessagesArriveOnceAndInOrder) {
  const Messages messages = random_messages(a, a.connect(b), 2000, random);
  for (const Message& message : messages) {
    a.post(b, message);
    if (random() % 8 == 0) b.poll();
  }
  EXPECT_TRUE(arrive_at_b(messages));
  b.settle();
  EXPECT_EQ(b.peer(a).received.size(), messages.size());
}

TEST_F(Transport, WhatWasSentNeedsNoFurtherCallOfItsSender) {
  establish();
  Messages sent = fill(a, a.peer(b));
  sent.resize(sent.size() - a.peer(b).backlog.size() - (a.peer(b).pending ? 1 : 0));
  ASSERT_TRUE(poll_until({&b}, [&] { return b.peer(a).received.size() >= sent.size(); }));
  b.peer(a).received.resize(sent.size());
  EXPECT_TRUE(b.peer(a).received == sent);
}

TEST_F(Transport, FullLinkHasRoomAgainOnceItsReceiverPolls) {
  establish();
  EXPECT_TRUE(arrive_at_b(fill(a, a.peer(b))));
  EXPECT_TRUE(poll_until({&a}, [&] { return a.peer(b).has_room; }));
  a.settle();
}

TEST_F(Transport, PeersMayConnectToEachOtherAtAnyMoment) {
  for (int round = 0; round < 60; ++round) {
    Party parties[2];
    Messages posted[2];
    for (int step = 0; step < 12; ++step) {
      const std::size_t side = random() % 2;
      Party& party = parties[side];
      if (random() % 3 == 0) {
        party.poll();
      } else if (round % 20 == 0 && step < 4) {
        for (const Message& message : fill(party, party.connect(parties[1 - side]))) posted[side].push_back(message);
      } else {
        const Messages one = random_messages(party, party.connect(parties[1 - side]), 1, random);
        party.post(parties[1 - side], posted[side].emplace_back(one[0]));
      }
    }
    Party::Peer& at_first = parties[0].peer(parties[1]);
    Party::Peer& at_second = parties[1].peer(parties[0]);
    ASSERT_TRUE(poll_until(
        {&parties[0], &parties[1]},
        [&] { return at_second.received.size() >= posted[0].size() && at_first.received.size() >= posted[1].size(); }))
        << "round " << round;
    ASSERT_TRUE(at_second.received == posted[0] && at_first.received == posted[1]) << "round " << round;
    ASSERT_TRUE(at_first.failures.empty() && at_second.failures.empty()) << "round " << round;
  }
}

TEST_F(Transport, EachOfManySendersIsHeardUnderItsOwnName) {
  std::list<Party> senders(70);
  std::vector<Party*> everyone{&b};
  for (Party& sender : senders) {
    everyone.push_back(&sender);
    for (std::uint64_t i = 0; i < 3; ++i) sender.post(b, {pattern(40, sender.name() + i)});
  }
  for (const Party& sender : senders) {
    ASSERT_TRUE(poll_until(everyone, [&] { return b.peer(sender).received.size() == 3; }));
    for (std::uint64_t i = 0; i < 3; ++i) EXPECT_EQ(b.peer(sender).received[i].head, pattern(40, sender.name() + i));
  }
  b.close();  // Each sender in turn might otherwise wait for it.
}

// A transport may treat busy links otherwise than idle ones, and change its mind.
TEST_F(Transport, ManySendersThatComeAndGoEachKeepTheirOrder) {
  std::list<Party> senders(30);
  std::vector<Party*> everyone{&b};
  for (Party& sender : senders) everyone.push_back(&sender);
  std::map<Party*, Messages> posted;
  for (int round = 0; round < 6; ++round) {
    for (Party& sender : senders) {
      for (const Message& message : random_messages(sender, sender.connect(b), random() % 2 == 0 ? 70 : 2, random)) {
        sender.post(b, posted[&sender].emplace_back(message));
      }
    }
    for (Party& sender : senders) {
      if (random() % 2 == 0) sender.sleep(std::chrono::milliseconds(8));
    }
    const auto has_come = [&](const auto& entry) {
      return b.peer(*entry.first).received.size() >= entry.second.size();
    };
    if (round % 2 == 1) {
      ASSERT_TRUE(poll_until(everyone, [&] { return std::ranges::all_of(posted, has_come); }));
    }
  }
  for (Party& sender : senders) EXPECT_TRUE(b.peer(sender).received == posted[&sender]);
  b.close();
}

TEST_F(Transport, BusyPeerDoesNotStarveAnother) {
  establish();
  b.on_message = [&](Party::Peer&) { a.post(b, {"more"}); };
  a.post(b, {"more"});
  ASSERT_TRUE(poll_until({&a, &b}, [&] { return b.peer(a).received.size() > 100; }));
  Party quiet;
  quiet.post(b, {"once"});
  EXPECT_TRUE(poll_until({&a, &b, &quiet}, [&] { return !b.peer(quiet).received.empty(); }));
}

TEST_F(Transport, HandlerMayConnectAndSend) {
  Party third;
  b.on_message = [&](Party::Peer& from) {
    b.post(a, from.received.back());
    b.post(third, from.received.back());
  };
  const Messages messages = random_messages(a, a.connect(b), 200, random);
  for (const Message& message : messages) a.post(b, message);
  EXPECT_TRUE(poll_until({&a, &b, &third}, [&] {
    return a.peer(b).received.size() == messages.size() && third.peer(b).received.size() == messages.size();
  }));
  EXPECT_TRUE(a.peer(b).received == messages && third.peer(b).received == messages);
}

TEST_F(Transport, IdleSleeperStaysAsleep) {
  establish();
  EXPECT_FALSE(b.poll());
  EXPECT_FALSE(b.sleep(std::chrono::milliseconds(20)));
}

TEST_F(Transport, FrameSentBeforeArmingPreventsTheSleep) {
  establish();
  a.post(b, {"early"});
  EXPECT_TRUE(b.sleep(kPatience));
}

TEST_F(Transport, FrameWakesASleeper) {
  establish();
  EXPECT_TRUE(b.sleep(kPatience, [&] { a.post(b, {"wake up"}); }));
}

TEST_F(Transport, PeerThatHasLongBeenTheOnlyOneHeardStillWakesASleeper) {
  for (int frame = 0; frame < 100; ++frame) {
    a.post(b, {"again"});
    ASSERT_TRUE(arrive_at_b({{"again"}}));
    b.peer(a).received.clear();
  }
  while (b.poll()) {
  }
  EXPECT_TRUE(b.sleep(kPatience, [&] { a.post(b, {"wake up"}); }));
}

TEST_F(Transport, PeerThatHasLongBeenTheOnlyOneHeardIsStillHeardAfterAnother) {
  Party c;
  const auto is_heard = [&](Party& sender) {
    sender.post(b, {"hear me"});
    return poll_until({&sender, &b}, [&] { return !std::exchange(b.peer(sender).received, {}).empty(); });
  };
  for (int frame = 0; frame < 100; ++frame) ASSERT_TRUE(is_heard(a));
  EXPECT_TRUE(is_heard(c));
  EXPECT_TRUE(is_heard(a));
}

TEST_F(Transport, NewPeerWakesASleeper) {
  b.settle();
  EXPECT_TRUE(b.sleep(kPatience, [&] {
    a.post(b, {"hello"});
    a.settle();
  }));
}

TEST_F(Transport, FreedRoomWakesASleeper) {
  establish();
  fill(a, a.peer(b));
  EXPECT_TRUE(a.sleep(kPatience, [&] { b.settle(); }));
}

TEST_F(Transport, LinkThatFillsWhileArmedStillWakesTheSleeper) {
  establish();
  EXPECT_TRUE(a.sleep(kPatience, [&] {
    while (a.peer(b).has_room) a.post(b, {pattern(a.peer(b).limits.frame, 0)});
    b.settle();
  }));
}

TEST_F(Transport, NoWakeUpIsLostBetweenThreads) {
  constexpr std::size_t kRallies = 2000;
  const auto play = [](Party& self, const Party& other, std::size_t lead) {
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    Party::Peer& peer = self.connect(other);
    for (std::size_t sent = 0; peer.received.size() < kRallies || sent < kRallies || !peer.is_flushed();) {
      if (sent < kRallies && sent < peer.received.size() + lead) {
        self.post(peer, {pattern(8, sent++)});
      } else if (!self.poll() && !self.sleep(kPatience)) {
        ASSERT_LT(std::chrono::steady_clock::now(), deadline) << "after " << sent << " frames";
      }
    }
  };
  std::thread second([&] { play(b, a, 0); });
  play(a, b, 1);
  second.join();
  EXPECT_TRUE(a.peer(b).received == b.peer(a).received);
}

TEST_F(Transport, WhatWasSentArrivesAfterItsSenderHasClosed) {
  establish();
  Messages messages;
  for (std::size_t i = 0; i < 10; ++i) a.post(b, messages.emplace_back(Message{pattern(100, i)}));
  ASSERT_TRUE(poll_until({&a}, [&] { return a.peer(b).is_flushed(); }));
  a.close();
  EXPECT_TRUE(poll_until({&b}, [&] { return b.peer(a).received == messages; }));
  b.settle();
}

TEST_F(Transport, FramesToAPeerThatHasClosedAreDropped) {
  establish();
  b.close();
  for (int i = 0; i < 10; ++i) {
    a.post(b, {"too late"});
    EXPECT_TRUE(poll_until({&a}, [&] { return a.peer(b).is_flushed(); }));
  }
  a.settle();
}

TEST_F(Transport, HugeBodyKeepsItsPlaceBetweenFrames) {
  if (a.calls.send == nullptr) GTEST_SKIP() << "the plugin has no send";
  const Messages messages{{"before"}, {"head", pattern((20 << 20) + 3, 1)}, {"empty", ""}, {"after"}};
  for (const Message& message : messages) a.post(b, message);
  EXPECT_TRUE(arrive_at_b(messages));
}

// Each side's body is overwritten as soon as its `writable` comes.
TEST_F(Transport, LargeBodiesMayCrossAndBeOverwrittenOnceSent) {
  if (a.calls.send == nullptr) GTEST_SKIP() << "the plugin has no send";
  establish();
  Messages messages;
  for (const std::size_t size : {600'000, 5'000'000, 1'000'001, 2'000'000}) {
    messages.push_back({"head", pattern(size, size)});
    messages.push_back({"between"});
  }
  for (const Message& message : messages) {
    a.post(b, message);
    b.post(a, message);
  }
  EXPECT_TRUE(poll_until({&a, &b}, [&] {
    return a.peer(b).is_flushed() && b.peer(a).is_flushed() && a.peer(b).received.size() == messages.size() &&
           b.peer(a).received.size() == messages.size();
  }));
  EXPECT_TRUE(a.peer(b).received == messages && b.peer(a).received == messages);
}

TEST_F(Transport, BodyWithoutAPlaceBreaksTheLink) {
  if (a.calls.send == nullptr) GTEST_SKIP() << "the plugin has no send";
  Party receiver;
  receiver.has_memory = false;
  a.post(receiver, {"head", pattern(100'000, 1)});
  EXPECT_TRUE(poll_until({&a, &receiver}, [&] { return !receiver.peer(a).failures.empty(); }));
  EXPECT_TRUE(receiver.peer(a).received.empty());
}

TEST_F(Transport, SharedRegionIsZeroedAndOutlivesItsMakersUse) {
  if (a.calls.share == nullptr) GTEST_SKIP() << "the plugin shares no memory";
  constexpr std::size_t kSize = 100'000;
  char name[TESSERA_ADDRESS_MAX + 1];
  tessera_error error{};
  auto* made = static_cast<char*>(a.calls.share(a.endpoint(), kSize, name, &error));
  ASSERT_NE(made, nullptr) << error.message;
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(made) % 4096, 0U);
  EXPECT_TRUE(std::string(made, kSize) == std::string(kSize, '\0'));
  auto* seen = static_cast<char*>(b.calls.attach(b.endpoint(), name, kSize, &error));
  ASSERT_NE(seen, nullptr) << error.message;
  made[kSize - 1] = 'x';
  a.calls.detach(a.endpoint(), made);
  EXPECT_EQ(seen[kSize - 1], 'x');
  b.calls.detach(b.endpoint(), seen);
  EXPECT_EQ(b.calls.attach(b.endpoint(), "nowhere", kSize, &error), nullptr);
}

TEST_F(Transport, PublicAddressLeadsToTheSameProcess) {
  if (a.calls.public_address == nullptr) GTEST_SKIP() << "the plugin has only one address";
  tessera_error error{};
  ASSERT_NE(a.calls.public_address(a.endpoint(), &error), nullptr) << error.message;
  const char* address = b.calls.public_address(b.endpoint(), &error);
  ASSERT_NE(address, nullptr) << error.message;
  a.post(a.connect(b.name(), address), {"from afar"});
  EXPECT_TRUE(arrive_at_b({{"from afar"}}));
}

}  // namespace
}  // namespace tessera::conformance
