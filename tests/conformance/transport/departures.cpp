// `disconnect` and `closed`. A party fails the test when an event names a record that it has disconnected.
#include <utility>

#include "fixture.hpp"

namespace tessera::conformance {
namespace {

bool carries(Party& from, Party& to, const Message& message) {
  from.post(to, message);
  return poll_until({&from, &to}, [&] { return !to.peer(from).received.empty(); }) &&
         std::exchange(to.peer(from).received, {}) == Messages{message};
}

class Disconnect : public Transport {
 protected:
  void SetUp() override {
    if (a.calls.disconnect == nullptr) GTEST_SKIP() << "the plugin has no disconnect";
  }
};

TEST_F(Disconnect, OfAnUnknownNameDoesNothing) {
  establish();
  a.disconnect(foreign_name());
  a.settle();
  EXPECT_TRUE(carries(a, b, {"still there"}));
}

TEST_F(Disconnect, DropsWhatIsOnItsWayAndSparesOtherPeers) {
  ForeignParty client;
  ASSERT_TRUE(carries(b, a, {"before"}) && carries(client, a, {"in"}) && carries(a, client, {"out"}));
  fill(a, a.peer(client));
  client.post(a, {"unread"});
  b.post(a, {"after"});
  a.disconnect(client.name());
  EXPECT_TRUE(poll_until({&a, &b, &client}, [&] { return !a.peer(b).received.empty(); }));
  client.settle();
  a.settle();
  EXPECT_TRUE(a.peer(client).received.empty());
}

TEST_F(Disconnect, StopsFillingABody) {
  if (a.calls.send == nullptr) GTEST_SKIP() << "the plugin has no send";
  Party sender;
  sender.post(a, {"head", pattern(20 << 20, 1)});
  const Party::Peer& from = a.peer(sender);
  ASSERT_TRUE(poll_until({&a, &sender}, [&] { return from.arriving || !from.received.empty(); }));
  a.disconnect(sender.name());
  const std::optional<Message> so_far = from.arriving;
  sender.settle();
  a.settle();
  EXPECT_TRUE(from.arriving == so_far);
}

TEST_F(Disconnect, MayComeBetweenArmAndDisarm) {
  ForeignParty client;
  ASSERT_TRUE(carries(client, b, {"in"}) && carries(b, client, {"out"}));
  establish();
  EXPECT_TRUE(b.sleep(kPatience, [&] {
    b.disconnect(client.name());
    a.post(b, {"wake up"});
  }));
  EXPECT_TRUE(arrive_at_b({{"wake up"}}));
  b.settle();
}

TEST_F(Disconnect, OnBothSidesLetsThemConnectAgain) {
  Party sibling;
  ForeignParty client;
  for (int round = 0; round < 25; ++round) {
    for (Party* other : {&sibling, static_cast<Party*>(&client)}) {
      const Message message{pattern(1000, random())};
      ASSERT_TRUE(carries(a, *other, message) && carries(*other, a, message)) << "round " << round;
      ASSERT_TRUE(a.peer(*other).failures.empty() && other->peer(a).failures.empty()) << "round " << round;
      a.disconnect(other->name());
      if (round % 2 == 0) other->poll();
      other->disconnect(a.name());
    }
  }
}

TEST_F(Disconnect, LetsANewProcessTakeTheName) {
  const tessera_process name = foreign_name();
  for (int round = 0; round < 3; ++round) {
    ForeignParty client(name);
    ASSERT_TRUE(carries(client, a, {"in"}) && carries(a, client, {"out"})) << "round " << round;
    client.close();
    a.disconnect(name);
  }
}

// The event is optional, but must not come early, twice, or with `failed`.
TEST(Closed, ComesOnlyAfterThePeersLastFrame) {
  Party server;
  ForeignParty client;
  ASSERT_TRUE(carries(client, server, {"in"}) && carries(server, client, {"out"}));
  server.settle();
  EXPECT_FALSE(server.peer(client).has_closed);
  Messages last;
  for (std::size_t i = 0; i < 100; ++i) client.post(server, last.emplace_back(Message{pattern(50, i)}));
  ASSERT_TRUE(poll_until({&client}, [&] { return client.peer(server).is_flushed(); }));
  client.close();
  EXPECT_TRUE(poll_until({&server}, [&] { return server.peer(client).received == last; }));
  server.settle();
  EXPECT_TRUE(server.peer(client).failures.empty());
}

}  // namespace
}  // namespace tessera::conformance
