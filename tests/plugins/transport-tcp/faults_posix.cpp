// What the TCP transport promises beyond the conformance suite. All traffic stays on loopback, the
// machine's or that of a network namespace of the test's own.
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <list>
#include <stdexcept>
#include <thread>

#include "plugins/transport-tcp/connect/handshake.hpp"
#include "tests/plugins/transport-tcp/sockets_posix.hpp"

namespace tessera::conformance {
namespace {

using testing::IsSubstring;

std::string failure_to_open(const Texts& settings) {
  try {
    const Party party(settings, {{TESSERA_FACT_NODE_ADDRESSES, "127.0.0.1"}});
    return "it opened";
  } catch (const std::runtime_error& refusal) {
    return refusal.what();
  }
}

std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), std::filesystem::directory_iterator());
}

// Runs `test` where all of 10.9.0.0/24 is local, and two of its addresses are an interface's. False without root.
bool in_own_network(const std::function<void()>& test) {
  bool is_made = false;
  std::thread([&] {
    is_made = unshare(CLONE_NEWNET) == 0 &&
              std::system("ip link set lo up && ip addr add 10.9.0.1/24 dev lo && ip addr add 10.9.0.2/24 dev lo") == 0;
    if (is_made) test();
  }).join();
  return is_made;
}

TEST(Tcp, SimultaneousCallsLeaveOneConnectionAndClosingLeavesNone) {
  Party a;
  Party b;
  const std::ptrdiff_t before = open_descriptors();
  a.post(b, {"to b"});
  b.post(a, {"to a"});
  ASSERT_TRUE(poll_until({&a, &b}, [&] { return a.peer(b).received.size() + b.peer(a).received.size() == 2; }));
  EXPECT_TRUE(poll_until({&a, &b}, [&] { return open_descriptors() == before + 2; }));
  b.close();
  const std::ptrdiff_t with_our_end = open_descriptors();
  EXPECT_TRUE(poll_until({&a}, [&] { return open_descriptors() == with_our_end - 1; }));
}

// Every order of three steps that come before the close, with either side as the lower name.
TEST(Tcp, LastFrameOfAPeerThatClosesSurvivesACrossedCall) {
  for (unsigned schedule = 0; schedule < 2 * 5 * 5 * 5; ++schedule) {
    ForeignParty parties[2];
    Party& leaving = parties[schedule % 2];
    Party& staying = parties[1 - schedule % 2];
    for (unsigned steps = schedule / 2, i = 0; i < 3; ++i, steps /= 5) {
      if (steps % 5 == 0) leaving.connect(staying);
      if (steps % 5 == 1) staying.post(leaving, {"unwanted"});
      if (steps % 5 == 2) leaving.poll();
      if (steps % 5 == 3) staying.poll();
    }
    leaving.post(staying, {"last"});
    ASSERT_TRUE(poll_until({&leaving}, [&] { return leaving.peer(staying).is_flushed(); })) << schedule;
    leaving.close();
    staying.post(leaving, {"too late"});
    const Party::Peer& gone = staying.peer(leaving);
    ASSERT_TRUE(poll_until({&staying}, [&] { return gone.has_closed || !gone.failures.empty(); })) << schedule;
    ASSERT_EQ(gone.failures, std::vector<std::string>{}) << schedule;
    ASSERT_TRUE(gone.received == std::vector<Message>{{"last"}}) << schedule;
  }
}

// A third peer that reads nothing keeps the closing process listening, after its link to `staying` has closed.
TEST(Tcp, CallThatReachesAClosingProcessLosesNoneOfItsFrames) {
  ForeignParty leaving;
  ForeignParty staying;
  Party slow;
  leaving.post(staying, {"last"});
  ASSERT_TRUE(poll_until({&leaving}, [&] { return leaving.peer(staying).is_flushed(); }));
  ASSERT_TRUE(carries_a_frame(leaving, slow));
  while (leaving.peer(slow).has_room) leaving.post(slow, {pattern(100'000, 1)});
  std::thread closing([&] { leaving.close(); });
  staying.connect(leaving);
  const Party::Peer& gone = staying.peer(leaving);
  EXPECT_TRUE(poll_until({&staying}, [&] { return gone.has_closed || !gone.failures.empty(); }));
  EXPECT_TRUE(gone.failures.empty() && gone.received == std::vector<Message>{{"last"}});
  slow.close();
  closing.join();
}

TEST(Tcp, PeersThatCloseAtOnceWithFullSocketsBothReturn) {
  for (const bool has_met : {false, true}) {
    Party a;
    Party b;
    if (has_met) {
      ASSERT_TRUE(carries_a_frame(a, b));
    }
    a.post(b, {"head", pattern(20 << 20, 1)});
    b.post(a, {"head", pattern(20 << 20, 2)});
    const std::ptrdiff_t before = open_descriptors();
    std::thread other([&] { b.close(); });
    a.close();
    other.join();
    EXPECT_LT(open_descriptors(), before);
  }
}

TEST(Tcp, OtherProgramsAreDroppedAndTheJobGoesOn) {
  Party a;
  Party b;
  for (const std::string& bytes :
       {std::string("GET / HTTP/1.0\r\n\r\n"), "Tessera3" + pattern(sizeof(tcp::Hello), 1), pattern(9999, 2)}) {
    const RawSocket outsider;
    outsider.call(port_of(b));
    outsider.say(bytes);
    EXPECT_TRUE(poll_until({&b}, [&] { return outsider.is_dropped(); }));
  }
  EXPECT_TRUE(carries_a_frame(a, b));
}

TEST(Tcp, SilentCallersCannotCrowdOutAPeer) {
  Party a;
  Party b;
  const std::list<RawSocket> outsiders(300);
  for (const RawSocket& outsider : outsiders) outsider.call(port_of(b));
  EXPECT_TRUE(poll_until({&b}, [&] { return outsiders.front().is_dropped(); }));
  EXPECT_TRUE(carries_a_frame(a, b));
}

TEST(Tcp, ReplayedConnectionIsDropped) {
  Party a;
  Party b;
  const RawSocket recorder;
  const int port = recorder.listen_at("127.0.0.1");
  a.post(a.connect(b.name(), address_via(b, "127.0.0.1:" + std::to_string(port))), {"12345678"});
  const RawSocket caller(recorder.take_caller());
  const RawSocket original;
  original.call(port_of(b));
  std::string recording = caller.hear(sizeof(tcp::Hello));
  original.say(recording);
  caller.say(original.hear(sizeof(tcp::Welcome)));
  recording += caller.hear(16);
  original.say(recording.substr(sizeof(tcp::Hello)));
  ASSERT_TRUE(poll_until({&b}, [&] { return b.peer(a).received.size() == 1; }));
  const RawSocket replay;
  replay.call(port_of(b));
  replay.say(recording);
  EXPECT_TRUE(poll_until({&b}, [&] { return replay.is_dropped(); }));
  EXPECT_EQ(b.peer(a).received.size(), 1U);
  EXPECT_TRUE(b.peer(a).failures.empty());

  original.say(std::string(8, '\xff'));
  ASSERT_TRUE(poll_until({&b}, [&] { return !b.peer(a).failures.empty(); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "not of this protocol", b.peer(a).failures[0]);

  b.disconnect(a.name());
  const RawSocket late_replay;
  late_replay.call(port_of(b));
  late_replay.say(recording);
  EXPECT_TRUE(poll_until({&b}, [&] { return late_replay.is_dropped(); }));
  EXPECT_TRUE(b.peer(a).received.empty());
}

TEST(Tcp, HelloCaughtAtAWrongAddressIsUselessAtTheRightOne) {
  Party a;
  Party b;
  const RawSocket impostor;
  const int port = impostor.listen_at("127.0.0.2");
  a.post(a.connect(b.name(), address_via(b, "127.0.0.2:" + std::to_string(port))), {"12345678"});
  const RawSocket forwarded;
  forwarded.call(port_of(b));
  forwarded.say(RawSocket(impostor.take_caller()).hear(sizeof(tcp::Hello)));
  EXPECT_TRUE(poll_until({&b}, [&] { return forwarded.is_dropped(); }));
  EXPECT_TRUE(b.peer(a).received.empty());
  a.disconnect(b.name());
}

TEST(Tcp, CallerWithAnotherKeyIsTurnedAwayInTheHandshake) {
  Party a;
  Party b;
  const Party other;
  Party::Peer& peer = a.connect(b.name(), address_via(other, "127.0.0.1:" + std::to_string(port_of(b))));
  a.post(peer, {"intruding"});
  ASSERT_TRUE(poll_until({&a, &b}, [&] { return !peer.failures.empty(); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "during the handshake", peer.failures[0]);
  EXPECT_TRUE(b.peer(a).received.empty());
}

TEST(Tcp, RefusedConnectionNamesHostAndPort) {
  Party a;
  Party b;
  const std::string endpoint = "127.0.0.1:" + std::to_string(port_of(b));
  b.close();
  EXPECT_PRED_FORMAT2(IsSubstring, "connecting to beta (" + endpoint + "): Connection refused",
                      failure_of(a, b.name(), address_via(b, endpoint)));
}

// A listener whose queue is full drops packets as a firewall does.
TEST(Tcp, UnansweredConnectionFailsAtItsDeadline) {
  Party a(Texts{{"tcp.connect_timeout", "1"}});
  const Party b;
  const RawSocket deaf;
  const int port = deaf.listen_at("127.0.0.1", 0);
  const RawSocket filler;
  filler.call(port);
  const std::string endpoint = "127.0.0.1:" + std::to_string(port);
  const std::string failure = failure_of(a, b.name(), address_via(b, endpoint));
  EXPECT_PRED_FORMAT2(IsSubstring, "connecting to beta (" + endpoint + "): no answer, and no connection within 1 s",
                      failure);
  EXPECT_PRED_FORMAT2(IsSubstring, "tcp.ports", failure);
}

TEST(Tcp, PeerThatDiesBreaksTheLinkOnce) {
  Party b;
  const pid_t child = fork();
  if (child == 0) {
    Party doomed;
    doomed.post(b, {"last words"});
    _exit(poll_until({&doomed}, [&] { return !doomed.peer(b).received.empty(); }) ? 0 : 1);
  }
  Party::Peer& peer = b.peer(b.name() + 1);
  ASSERT_TRUE(poll_until({&b}, [&] { return !peer.received.empty(); }));
  b.post(b.connect(b.name() + 1, b.address()), {"die"});
  EXPECT_TRUE(poll_until({&b}, [&] { return !peer.failures.empty(); }));
  waitpid(child, nullptr, 0);
  b.post(peer, {"hello?"});
  b.settle();
  EXPECT_FALSE(peer.has_room);
  EXPECT_EQ(peer.failures.size(), 1U);
}

TEST(Tcp, FindsItsPeerAmongAddressesThatLeadElsewhere) {
  const bool has_run = in_own_network([] {
    Party a(Texts{{"tcp.connect_timeout", "2"}});
    Party b(Texts{{"tcp.interfaces", "10.9.0.1"}});
    Party other(Texts{{"tcp.interfaces", "10.9.0.2"}});
    const RawSocket silent;
    const std::string wrong = "10.9.0.3:" + std::to_string(silent.listen_at("10.9.0.3")) +
                              ",10.9.0.4:9,10.8.0.1:9,10.9.0.2:" + std::to_string(port_of(other));
    a.post(a.connect(b.name(), address_via(b, wrong + ",10.9.0.1:" + std::to_string(port_of(b)))), {"found"});
    EXPECT_TRUE(poll_until({&a, &b, &other}, [&] { return b.peer(a).received == std::vector<Message>{{"found"}}; }));
    EXPECT_TRUE(other.peer(a).received.empty());
    EXPECT_PRED_FORMAT2(IsSubstring, "Connection refused; to beta (10.8.0.1:9): Network is unreachable",
                        failure_of(a, other.name(), address_via(other, "10.9.0.4:9,10.8.0.1:9")));
  });
  if (!has_run) GTEST_SKIP() << "a network namespace needs root and iproute2";
}

TEST(Tcp, PeersWithSeveralAddressesMayCallEachOtherAtAnyMoment) {
  const bool has_run = in_own_network([] {
    for (unsigned schedule = 0; schedule < 128; ++schedule) {
      Party parties[2] = {Party(Texts{{"tcp.interfaces", "10.9.0.1"}, {"tcp.encryption", "on"}}),
                          Party(Texts{{"tcp.interfaces", "10.9.0.2"}})};
      for (unsigned step = 0; step < 7; ++step) {
        const unsigned side = step < 5 ? schedule >> step & 1 : step % 2;
        Party& party = parties[side];
        const Party& other = parties[1 - side];
        const bool has_several = (schedule >> (5 + side) & 1) != 0;
        if (party.peer(other).link != nullptr) {
          party.poll();
        } else {
          party.post(party.connect(other.name(), other.address() + (has_several ? ",10.9.0.9:9" : "")), {"one"});
        }
      }
      parties[0].post(parties[1], {"two"});
      parties[1].post(parties[0], {"two"});
      const std::vector<Message> both{{"one"}, {"two"}};
      ASSERT_TRUE(poll_until(
          {&parties[0], &parties[1]},
          [&] { return parties[0].peer(parties[1]).received == both && parties[1].peer(parties[0]).received == both; }))
          << "schedule " << schedule;
    }
  });
  if (!has_run) GTEST_SKIP() << "a network namespace needs root and iproute2";
}

TEST(Tcp, PeersAtDifferentAddressesOfOneNodeReachEachOther) {
  const bool has_run = in_own_network([] {
    Party a(Texts{{"tcp.interfaces", "10.9.0.1"}});
    Party b(Texts{{"tcp.interfaces", "10.9.0.2"}});
    EXPECT_TRUE(carries_a_frame(a, b));
  });
  if (!has_run) GTEST_SKIP() << "a network namespace needs root and iproute2";
}

TEST(Tcp, JobOnOneNodeListensOnLoopbackOnly) {
  const Party party;
  EXPECT_TRUE(party.address().ends_with(",,127.0.0.1:" + std::to_string(port_of(party)))) << party.address();
}

TEST(Tcp, ListensWithinTheRangeOfPortsAndSaysWhenItIsFull) {
  const std::string port = std::to_string(port_of(Party()));
  const Texts settings{{"tcp.ports", port}, {"tcp.interfaces", "lo*,^::1"}};
  Party first(settings);
  EXPECT_EQ(std::to_string(port_of(first)), port);
  EXPECT_PRED_FORMAT2(IsSubstring, "no port of tcp.ports (" + port + ") is free", failure_to_open(settings));

  const Party alone(settings);
  EXPECT_PRED_FORMAT2(IsSubstring, "tcp.ports", failure_of(first, alone.name(), alone.address()));
}

TEST(Tcp, BadChoiceOfInterfacesIsNamed) {
  EXPECT_PRED_FORMAT2(IsSubstring, "Found: lo (127.0.0.1)", failure_to_open({{"tcp.interfaces", "nosuch0"}}));
  for (const char* subnet : {"10.0.0.0/33", "10.0.0/8", "fd00::/", "eth0/8"}) {
    EXPECT_PRED_FORMAT2(IsSubstring, "is not a subnet", failure_to_open({{"tcp.interfaces", subnet}}));
  }
}

TEST(Tcp, RunsOverIpv6) {
  const Texts settings{{"tcp.interfaces", "::1/128"}};
  if (failure_to_open(settings) != "it opened") GTEST_SKIP() << "this machine has no IPv6";
  Party a(settings);
  Party b(settings);
  EXPECT_PRED_FORMAT2(IsSubstring, ",[::1]:", b.address());
  EXPECT_TRUE(carries_a_frame(a, b));
}

}  // namespace
}  // namespace tessera::conformance
