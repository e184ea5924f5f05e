// Streams between nodes are private, and outlive their connections. With tcp.encryption on, loopback carries them too.
#include <linux/filter.h>
#include <sys/wait.h>

#include <csignal>
#include <random>

#include "tests/plugins/transport-tcp/relay_posix.hpp"

namespace tessera::conformance {
namespace {

using namespace std::chrono_literals;
using testing::IsSubstring;

Texts encrypted(Texts more = {}) {
  more.emplace("tcp.encryption", "on");
  return more;
}

// About 1.5 MB, in frames and bodies on both sides of a record's size.
std::vector<Message> mixed_messages(std::mt19937& random) {
  std::vector<Message> messages{{"first", pattern(1 << 20, random())}};
  for (int i = 0; i < 12; ++i) {
    messages.push_back({pattern(1 + random() % 60, random())});
    if (i % 3 == 0) messages.back().body = pattern(1 + random() % 200'000, random());
  }
  return messages;
}

// In both directions at once. `meanwhile` runs between polls.
void expect_exchange(
    Party& a, Party& b, std::mt19937& random, const std::function<void()>& meanwhile = [] {}) {
  const std::vector<Message> there = mixed_messages(random);
  const std::vector<Message> back = mixed_messages(random);
  for (const Message& message : there) a.post(b, message);
  for (const Message& message : back) b.post(a, message);
  EXPECT_TRUE(poll_until({&a, &b}, [&] {
    meanwhile();
    return b.peer(a).received.size() >= there.size() && a.peer(b).received.size() >= back.size();
  }));
  EXPECT_TRUE(std::exchange(b.peer(a).received, {}) == there && std::exchange(a.peer(b).received, {}) == back);
  EXPECT_EQ(a.peer(b).failures, std::vector<std::string>{});
  EXPECT_EQ(b.peer(a).failures, std::vector<std::string>{});
}

void meet_via(const std::string& address, Party& caller, Party& callee) {
  caller.connect(callee.name(), address);
  ASSERT_TRUE(carries_a_frame(caller, callee));
  callee.peer(caller).received.clear();
}

void reset(int connection) {
  const sockaddr nowhere{AF_UNSPEC};
  EXPECT_TRUE(connect(connection, &nowhere, sizeof nowhere) == 0 || errno == EBADF || errno == ENOTSOCK);
}

// From now on the party's listener, and its connection to the other, drop every packet.
void cut_off(const Party& party, const Party& from) {
  sock_filter drop{BPF_RET | BPF_K, 0, 0, 0};
  const sock_fprog program{1, &drop};
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    const auto has_port = [descriptor](auto get_name, const Party& owner) {
      sockaddr_in place{};
      socklen_t length = sizeof place;
      return get_name(descriptor, reinterpret_cast<sockaddr*>(&place), &length) == 0 && place.sin_family == AF_INET &&
             ntohs(place.sin_port) == port_of(owner);
    };
    if (has_port(getsockname, party) || has_port(getpeername, from)) {
      setsockopt(descriptor, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program);
    }
  }
}

// A process that has met a party and is then stopped, as by a debugger. If it is cut off too, it is as good as dead.
class StoppedPeer {
 public:
  StoppedPeer(Party& other, const Texts& settings, bool is_cut_off) : child_(fork()) {
    Party self(settings);  // of the same name in both processes
    name = self.name();
    if (child_ == 0) {
      self.post(other, {self.address()});
      if (!poll_until({&self}, [&] { return !self.peer(other).received.empty(); })) _exit(1);
      if (is_cut_off) cut_off(self, other);
      raise(SIGSTOP);
      if (poll_until({&self}, [&] { return self.peer(other).received.size() == 2; })) self.post(other, {"thanks"});
      self.close();
      _exit(0);
    }
    EXPECT_TRUE(poll_until({&other}, [&] { return !other.peer(name).received.empty(); }));
    other.post(other.connect(name, other.peer(name).received.at(0).head), {"stop"});
    waitpid(child_, nullptr, WUNTRACED);
  }
  StoppedPeer(const StoppedPeer&) = delete;
  ~StoppedPeer() {
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }

  void resume() const { kill(child_, SIGCONT); }

  tessera_process name;

 private:
  pid_t child_;
};

TEST(TcpStream, WireHoldsNoDataAndNoTwoConnectionsLookAlike) {
  std::vector<std::string> recordings;
  Party b(encrypted());
  for (const bool has_fast_aes : {true, true, false}) {
    std::string& recording = recordings.emplace_back();
    const Relay relay(b, [&](Relay::Piece& piece) {
      if (piece.is_from_caller && piece.number > 0) recording += piece.bytes;
    });
    std::string address = relay.address();
    const std::size_t flag = address.find('a', address.find('.'));
    if (!has_fast_aes && flag < address.find(',')) address.erase(flag, 1);
    Party a(encrypted());
    const Message secret{"head", std::string(1000, 's')};
    a.post(a.connect(b.name(), address), secret);
    EXPECT_TRUE(poll_until({&a, &b}, [&] { return b.peer(a).received == std::vector{secret}; }));
  }
  for (const std::string& recording : recordings) {
    ASSERT_GT(recording.size(), 1000U);
    EXPECT_EQ(recording.find("ssssssss"), std::string::npos);
  }
  EXPECT_NE(recordings[0].substr(100, 16), recordings[1].substr(100, 16));
}

TEST(TcpStream, RecordThatIsAlteredRepeatedMovedLeftOutOrCutChangesNothing) {
  enum Mischief { altered, repeated, moved, left_out, cut, kinds };
  for (unsigned seed = 0; seed < 4 * kinds; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const bool is_from_caller = seed / kinds % 2 == 0;
    const int victim = 2 + static_cast<int>(random() % 8);
    const std::size_t offset = random();
    std::atomic<int> strikes = 0;
    std::string held;
    Party b(encrypted());
    const Relay relay(b, [&](Relay::Piece& piece) {
      if (piece.is_from_caller != is_from_caller) return;
      if (piece.number == victim + 1 && strikes == 1) piece.bytes += std::exchange(held, {});
      if (piece.number != victim || strikes++ > 0) return;
      std::string& bytes = piece.bytes;
      if (seed % kinds == altered) bytes[offset % bytes.size()] ^= 4;
      if (seed % kinds == repeated) bytes += bytes;
      if (seed % kinds == moved) held = std::exchange(bytes, {});
      if (seed % kinds == left_out) bytes.clear();
      if (seed % kinds == cut) bytes.resize(offset % bytes.size());
      piece.is_last = seed % kinds == cut;
    });
    Party a(encrypted());
    meet_via(relay.address(), a, b);
    expect_exchange(a, b, random);
    EXPECT_GT(strikes, 0);
  }
}

TEST(TcpStream, AlteredGreetingIsNeverAccepted) {
  for (const bool is_hello : {true, false}) {
    Party b(encrypted());
    const Relay relay(b, [&](Relay::Piece& piece) {
      // The last byte of the key share.
      if (piece.number == 0 && piece.is_from_caller == is_hello) piece.bytes.rbegin()[sizeof(tcp::Proof)] ^= 1;
    });
    Party a(encrypted());
    EXPECT_PRED_FORMAT2(IsSubstring, is_hello ? "during the handshake" : "another program answers there",
                        failure_of(a, b.name(), relay.address()));
    b.settle();
    EXPECT_TRUE(b.peer(a).received.empty());
  }
}

TEST(TcpStream, ResetsAtRandomLoseAndRepeatNothing) {
  std::mt19937 random(1);
  Party a(encrypted());
  Party b(encrypted());
  for (int resets = 0; resets < 200 && !HasFailure();) {
    int allowed = 5;
    expect_exchange(a, b, random, [&] {
      if (allowed == 0 || random() % 4 != 0) return;
      const std::vector<int> connections = own_connections();
      if (connections.empty()) return;
      reset(connections[random() % connections.size()]);
      --allowed;
      ++resets;
    });
  }
}

TEST(TcpStream, WhatWasSentArrivesAfterAResetWhileItsSenderComputes) {
  Party a(encrypted());
  Party b(encrypted());
  ASSERT_TRUE(carries_a_frame(a, b));
  for (const int connection : own_connections()) reset(connection);
  a.post(b, {"into the void"});
  EXPECT_TRUE(poll_until({&b}, [&] { return b.peer(a).received.size() == 2; }));
}

TEST(TcpStream, SenderKeepsABoundedAmountForAReceiverThatComputes) {
  Party a(encrypted());
  Party b(encrypted());
  ASSERT_TRUE(carries_a_frame(a, b));
  std::size_t taken = 0;
  for (int idle_polls = 0; idle_polls < 100 && taken <= 2 * tcp::kWindow; a.poll()) {
    if (a.peer(b).is_flushed()) {
      a.post(b, {std::string(10'000, 'x')});
      taken += 10'000;
    } else if (!a.sleep(1ms)) {
      ++idle_polls;
    }
  }
  EXPECT_LE(taken, tcp::kWindow + 20'000);
  EXPECT_TRUE(poll_until({&a, &b}, [&] { return b.peer(a).received.size() == 1 + taken / 10'000; }));
}

TEST(TcpStream, CutLinkFailsWhetherIdleOrBusyButAPeerThatComputesOrIsStoppedDoesNot) {
  const Texts settings = encrypted({{"tcp.link_timeout", "2"}});
  Party a(settings);
  const StoppedPeer idle(a, settings, true);
  const StoppedPeer busy(a, settings, true);
  const StoppedPeer stopped(a, settings, false);
  Party computing(settings);
  ASSERT_TRUE(carries_a_frame(a, computing));
  for (const tessera_process name : {busy.name, stopped.name, computing.name()}) {
    a.post(a.peer(name), {"head", pattern(9 << 20, 1)});
  }
  const auto start = std::chrono::steady_clock::now();
  while (a.peer(idle.name).failures.empty() || a.peer(busy.name).failures.empty() ||
         std::chrono::steady_clock::now() < start + 7s) {
    ASSERT_LT(std::chrono::steady_clock::now(), start + kPatience);
    if (!a.poll()) a.sleep(100ms);
  }
  for (const tessera_process name : {idle.name, busy.name}) {
    EXPECT_PRED_FORMAT2(IsSubstring, "not come back within 2 s (tcp.link_timeout)", a.peer(name).failures[0]);
  }
  stopped.resume();
  EXPECT_TRUE(poll_until({&a, &computing}, [&] {
    return computing.peer(a).received.size() == 2 && a.peer(stopped.name).received.size() == 2;
  }));
}

TEST(TcpStream, PeersThatDisagreeOnEncryptionExchangeNothing) {
  Party on(encrypted());
  Party off(Texts{{"tcp.encryption", "off"}});
  EXPECT_PRED_FORMAT2(IsSubstring, "tcp.encryption is on here, but off", failure_of(on, off.name(), off.address()));

  // The callee does not go by what the caller believes.
  std::string misleading = on.address();
  misleading[misleading.find('.') + 1] = '0';
  EXPECT_PRED_FORMAT2(IsSubstring, "it has another tcp.encryption", failure_of(off, on.name(), misleading));
  on.settle();
  EXPECT_TRUE(on.peer(off).received.empty());
}

}  // namespace
}  // namespace tessera::conformance
