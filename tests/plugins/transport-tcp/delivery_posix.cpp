// The TCP transport's short cuts, bursts and loans, must lose and delay nothing.
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <thread>
#include <utility>

#include "transport/party.hpp"

namespace tessera::conformance {
namespace {

// More than any socket holds, and worth a loan however slowly a busy machine has made the first round trips.
constexpr std::size_t kLoanBytes = 40 << 20;

// Answers make the system expect more of them, and so delay its acknowledgements.
void converse(Party& a, Party& b) {
  for (int exchange = 0; exchange < 30; ++exchange) {
    a.post(b, {"question"});
    ASSERT_TRUE(poll_until({&a, &b}, [&] { return !std::exchange(b.peer(a).received, {}).empty(); }));
    b.post(a, {"answer"});
    ASSERT_TRUE(poll_until({&a, &b}, [&] { return !std::exchange(a.peer(b).received, {}).empty(); }));
  }
}

// A burst whose receiver reads along for a while, so that its end is held back for an acknowledgement not yet due.
// Left to the system, that would come late every time.
bool burst_arrives(const std::function<void(Party&)>& receive) {
  constexpr std::size_t kFrames = 20;
  Party a;
  Party b;
  converse(a, b);
  for (std::size_t frame = 1; frame <= kFrames; ++frame) {
    a.post(b, {"burst"});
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
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    sockaddr_storage peer{};
    socklen_t length = sizeof peer;
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &length) == 0 && peer.ss_family == AF_INET) {
      shutdown(descriptor, SHUT_WR);
    }
  }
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

TEST(Tcp, BurstReachesAPollingReceiverWhileItsSenderComputes) {
  EXPECT_TRUE(burst_arrives([](Party& receiver) {
    for (int poll = 0; poll < 1000; ++poll) receiver.poll();
  }));
}

TEST(Tcp, BurstReachesASleepingReceiverWhileItsSenderComputes) {
  EXPECT_TRUE(burst_arrives([](Party& receiver) {
    while (receiver.sleep(std::chrono::milliseconds(2))) receiver.poll();
  }));
}

TEST(Tcp, BodiesForTwoPeersDoNotMix) {
  Party a;
  Party b;
  Party c;
  converse(a, b);
  converse(a, c);
  const Message for_b{"b", pattern(kLoanBytes, 1), true};
  const Message for_c{"c", pattern(kLoanBytes, 2), true};
  a.post(b, for_b);
  a.post(c, for_c);
  EXPECT_TRUE(is_delivered(a, c, for_c));
  EXPECT_TRUE(is_delivered(a, b, for_b));
}

TEST(Tcp, LoanCutShortLeavesNothingInTheNext) {
  Party a;
  Party b;
  Party c;
  converse(a, b);
  converse(a, c);
  a.post(b, {"b", pattern(kLoanBytes, 1), true});
  b.close();
  a.settle();
  const Message for_c{"c", pattern(kLoanBytes, 2), true};
  a.post(c, for_c);
  EXPECT_TRUE(is_delivered(a, c, for_c));
}

TEST(Tcp, LoanOverABrokenConnectionRaisesNoSignal) {
  Party a;
  Party b;
  converse(a, b);
  a.post(b, {"head", pattern(kLoanBytes, 1), true});
  break_all_connections();
  // Polls that only read would find the end before any write did.
  a.sleep(std::chrono::milliseconds(1));
  EXPECT_TRUE(poll_until({&a}, [&] { return !a.peer(b).failures.empty(); }));
}

TEST(Tcp, LentBodyIsCopiedWhereTheSystemForbidsLoans) {
  for (const unsigned system_call : {SYS_vmsplice, SYS_splice}) {
    bool is_forbidden = false;
    std::thread([&] {
      is_forbidden = forbid(system_call);
      Party a;
      Party b;
      converse(a, b);
      const Message message{"head", pattern(kLoanBytes, 1), true};
      a.post(b, message);
      EXPECT_TRUE(is_delivered(a, b, message));
    }).join();
    if (!is_forbidden) GTEST_SKIP() << "this system has no seccomp";
  }
}

}  // namespace
}  // namespace tessera::conformance
