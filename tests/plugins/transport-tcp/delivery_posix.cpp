// The TCP transport's short cuts, coalescing and zero-copy sends, must lose and delay nothing.
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <thread>
#include <utility>

#include "tests/plugins/transport-tcp/sockets_posix.hpp"

namespace tessera::conformance {
namespace {

// More than any socket holds, and worth a zero-copy send however slowly a busy machine has made the first round trips.
constexpr std::size_t kZeroCopyBytes = 40 << 20;

// Answers make the system expect more of them, and so delay its acknowledgements.
void converse(Party& a, Party& b) {
  for (int exchange = 0; exchange < 30; ++exchange) {
    a.post(b, {"question"});
    ASSERT_TRUE(poll_until({&a, &b}, [&] { return !std::exchange(b.peer(a).received, {}).empty(); }));
    b.post(a, {"answer"});
    ASSERT_TRUE(poll_until({&a, &b}, [&] { return !std::exchange(a.peer(b).received, {}).empty(); }));
  }
}

// The receiver reads along for a while, so that the last frames are held back for an acknowledgement not yet due.
// Left to the system, that would come late every time.
bool coalesced_frames_arrive(const std::function<void(Party&)>& receive) {
  constexpr std::size_t kFrames = 20;
  Party a;
  Party b;
  converse(a, b);
  for (std::size_t frame = 1; frame <= kFrames; ++frame) {
    a.post(b, {"frame"});
    if (frame <= 5) b.poll();
  }
  receive(b);
  return b.peer(a).received.size() == kFrames;
}

// For this thread alone, as some containers do for all.
bool forbid(unsigned system_call) {
  std::array<sock_filter, 4> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, system_call, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{rules.size(), rules.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

// Writing to any of this process's connections then fails as it does after a reset.
void break_all_connections() {
  for (const int connection : own_connections()) shutdown(connection, SHUT_WR);
}

bool is_delivered(Party& from, Party& to, const Message& message) {
  return poll_until({&from, &to}, [&] { return !to.peer(from).received.empty(); }) &&
         std::exchange(to.peer(from).received, {}) == std::vector{message};
}

TEST(Tcp, FirstFrameLeavesWhileItsReceiverComputes) {
  Party a;
  Party b;
  a.post(b, {"first"});
  EXPECT_TRUE(poll_until({&a}, [&] { return a.peer(b).is_flushed(); }));
}

TEST(Tcp, CoalescedFramesReachAPollingReceiverWhileTheSenderComputes) {
  EXPECT_TRUE(coalesced_frames_arrive([](Party& receiver) {
    for (int poll = 0; poll < 1000; ++poll) receiver.poll();
  }));
}

TEST(Tcp, CoalescedFramesReachASleepingReceiverWhileTheSenderComputes) {
  EXPECT_TRUE(coalesced_frames_arrive([](Party& receiver) {
    while (receiver.sleep(std::chrono::milliseconds(2))) receiver.poll();
  }));
}

TEST(Tcp, BodyWithinTheEagerLimitNeedsNoReceipt) {
  Party a(Texts{{"tcp.eager", std::to_string(kZeroCopyBytes)}});
  Party b;
  converse(a, b);
  const Message message{"head", pattern(kZeroCopyBytes, 1)};
  a.post(b, message);
  while (!a.peer(b).has_room) {
    b.poll();
    ASSERT_TRUE(b.peer(a).received.empty()) << "the send has waited until all was read";
    a.sleep({});
    a.poll();
  }
  EXPECT_TRUE(is_delivered(a, b, message));
}

TEST(Tcp, ZeroCopyBodyIsBorrowedUntilItsReceiverHasReadItAll) {
  Party a;
  Party b;
  converse(a, b);
  const Message message{"head", pattern(kZeroCopyBytes, 1)};
  a.post(b, message);
  while (b.peer(a).received.empty()) {
    a.poll();
    ASSERT_FALSE(a.peer(b).has_room);
    b.poll();
  }
  EXPECT_TRUE(a.sleep(kPatience));
  EXPECT_TRUE(poll_until({&a}, [&] { return a.peer(b).has_room; }));
  EXPECT_TRUE(is_delivered(a, b, message));
}

TEST(Tcp, ReceiptsPassZeroCopyBodiesThatGoTheOtherWay) {
  Party a;
  Party b;
  converse(a, b);
  const Message longer{"a", pattern(kZeroCopyBytes, 1)};
  const Message shorter{"b", pattern(kZeroCopyBytes / 4, 2)};
  a.post(b, longer);
  b.post(a, shorter);
  EXPECT_TRUE(poll_until({&a, &b}, [&] { return a.peer(b).is_flushed() && b.peer(a).is_flushed(); }));
  EXPECT_TRUE(is_delivered(a, b, longer) && is_delivered(b, a, shorter));
}

TEST(Tcp, BodiesForTwoPeersDoNotMix) {
  Party a;
  Party b;
  Party c;
  converse(a, b);
  converse(a, c);
  const Message for_b{"b", pattern(kZeroCopyBytes, 1)};
  const Message for_c{"c", pattern(kZeroCopyBytes, 2)};
  a.post(b, for_b);
  a.post(c, for_c);
  EXPECT_TRUE(is_delivered(a, c, for_c));
  EXPECT_TRUE(is_delivered(a, b, for_b));
}

TEST(Tcp, ZeroCopySendCutShortLeavesNothingInTheNext) {
  Party a;
  Party b;
  Party c;
  converse(a, b);
  converse(a, c);
  a.post(b, {"b", pattern(kZeroCopyBytes, 1)});
  b.close();
  EXPECT_TRUE(poll_until({&a}, [&] { return a.peer(b).has_room || !a.peer(b).failures.empty(); }));
  const Message for_c{"c", pattern(kZeroCopyBytes, 2)};
  a.post(c, for_c);
  EXPECT_TRUE(is_delivered(a, c, for_c));
}

TEST(Tcp, ZeroCopySendOverABrokenConnectionRaisesNoSignal) {
  Party a;
  Party b;
  converse(a, b);
  a.post(b, {"head", pattern(kZeroCopyBytes, 1)});
  break_all_connections();
  // Polls that only read would find the end before any write did.
  a.sleep(std::chrono::milliseconds(1));
  EXPECT_TRUE(poll_until({&a}, [&] { return !a.peer(b).failures.empty(); }));
}

TEST(Tcp, BodyIsCopiedWhereTheSystemForbidsSplicing) {
  for (const unsigned system_call : {SYS_vmsplice, SYS_splice}) {
    bool is_forbidden = false;
    std::thread([&] {
      is_forbidden = forbid(system_call);
      Party a;
      Party b;
      converse(a, b);
      const Message message{"head", pattern(kZeroCopyBytes, 1)};
      a.post(b, message);
      EXPECT_TRUE(is_delivered(a, b, message));
    }).join();
    if (!is_forbidden) GTEST_SKIP() << "this system has no seccomp";
  }
}

}  // namespace
}  // namespace tessera::conformance
