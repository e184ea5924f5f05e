// The one promise of transport.h that takes a second process.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "party.hpp"

namespace tessera::conformance {
namespace {

constexpr tessera_process kOtherJobsRank = tessera_process{1} << TESSERA_RANK_BITS;

// Tells its address, and tells again when a frame has come.
[[noreturn]] void listen_until_killed(int report) {
  alarm(2 * kPatience.count());
  Party party({}, {{TESSERA_FACT_NODE_ADDRESSES, ""}}, kOtherJobsRank);
  const auto tell = [&] {
    if (write(report, party.address().data(), party.address().size()) < 0) _exit(1);
  };
  party.on_message = [&](Party::Peer&) { tell(); };
  for (tell();;) {
    if (!party.poll()) party.sleep(kPatience);
  }
}

void expect_one_failure(bool survivor_sleeps) {
  std::array<int, 2> report{};
  ASSERT_EQ(pipe(report.data()), 0);
  const pid_t child = fork();
  if (child == 0) listen_until_killed(report[1]);
  close(report[1]);
  std::array<char, TESSERA_ADDRESS_MAX + 1> address{};
  ASSERT_GT(read(report[0], address.data(), address.size() - 1), 0);

  Party survivor;
  Party::Peer& peer = survivor.connect(kOtherJobsRank, address.data());
  survivor.post(peer, {"are you there?"});
  EXPECT_TRUE(poll_until({&survivor}, [&] { return becomes_ready(report[0], {}); }));
  survivor.settle();
  close(report[0]);
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);

  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (peer.failures.empty() && std::chrono::steady_clock::now() < deadline) {
    if (survivor.poll()) continue;
    survivor_sleeps ? void(survivor.sleep(kPatience)) : std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_FALSE(peer.failures.empty());
  survivor.settle();
  EXPECT_EQ(peer.failures.size(), 1U) << "`failed` must be raised exactly once";
  EXPECT_FALSE(peer.has_closed) << "a death is no closing in good order";
}

TEST(Death, OfAnotherJobsProcessBreaksTheLinkOnce) { expect_one_failure(true); }

TEST(Death, IsNoticedByAProcessThatOnlyPolls) { expect_one_failure(false); }

}  // namespace
}  // namespace tessera::conformance
