// Senders stream frames to one receiver through the real transport, and all sleep whenever they cannot go on. A frame
// that is not ordered with its reader is a data race, and a lost wake-up is a deadlock. Each test also weakens, one at
// a time, the orderings that its case depends on, to show that the checker would notice.
#include <gtest/gtest.h>

#include "tests/models/shm_under_checker.hpp"

namespace tessera::model {
namespace {

constexpr unsigned kExecutions = 2000;
constexpr unsigned kMostExecutionsToFail = 10'000;
constexpr std::uint32_t kRanksWithoutRings = 100;
constexpr std::size_t kLongFrame = 15 << 10;  // four fill a small ring

struct Traffic {
  std::uint32_t local_ranks;
  bool is_oversubscribed;  // if not, sleepers use the heavy fence
  unsigned senders;
  int frames;  // from each
  std::size_t frame_size;
  bool has_one_free_slot = false;
};

constexpr tessera_host kHost{
    .size = sizeof kHost,
    .setting_number = [](void*, const char*) -> std::int64_t { return 32 << 10; },
    .fact = [](void*, const char*) -> const char* { return nullptr; },
};

class Stream final : public Scenario {
 public:
  explicit Stream(const Traffic& traffic) : traffic_(traffic) {
    for (unsigned rank = 0; rank <= traffic.senders; ++rank) {
      shm::opening_process = rank;
      const tessera_transport_setup setup{sizeof setup, rank, traffic.local_ranks, traffic.is_oversubscribed ? 1U : 0U,
                                          &events_};
      ranks_[rank].transport.emplace(plugin::Host(kHost), setup);
    }
    // As if other senders had been descheduled between reserve and commit.
    const shm::Queue queue(shm::Segment(shm::memory_files[0].data(), shm::kSmallRingBytes));
    for (unsigned slot = 1; traffic.has_one_free_slot && slot < shm::kSlotClasses.back().count; ++slot) {
      queue.take_slot(traffic.frame_size);
    }
  }

  void run(unsigned thread) override {
    if (thread == 0) {
      wait_until(0, [&] {
        return ranks_[1].received + ranks_[2].received == traffic_.frames * static_cast<int>(traffic_.senders);
      });
    } else if (thread <= traffic_.senders) {
      send_all(thread);
    }
  }

 private:
  struct Rank {
    std::optional<shm::Transport> transport;
    int received = 0;  // from it
  };

  void send_all(unsigned rank) {
    tessera_link_limits limits{};
    shm::Link& link = ranks_[rank].transport->connect(0, ranks_[0].transport->address(), limits);
    for (int number = 1; number <= traffic_.frames; ++number) {
      void* frame = nullptr;
      while ((frame = link.reserve(traffic_.frame_size)) == nullptr) await_writable(rank);
      write_data(frame, number);
      link.commit(traffic_.frame_size);
    }
  }

  // A sender gets no other event.
  void await_writable(unsigned rank) {
    while (!ranks_[rank].transport->poll()) sleep(rank);
  }

  void wait_until(unsigned rank, const auto& condition) {
    while (!condition()) {
      if (!ranks_[rank].transport->poll()) sleep(rank);
    }
  }

  void sleep(unsigned rank) {
    tessera_wait wake_up{};
    if (ranks_[rank].transport->arm(wake_up)) wait(static_cast<unsigned>(wake_up.handle));
    ranks_[rank].transport->disarm();
  }

  Traffic traffic_;
  tessera_transport_events events_{
      .size = sizeof events_,
      .context = this,
      .identify =
          [](void* self, tessera_process name) {
            return reinterpret_cast<tessera_peer*>(&static_cast<Stream*>(self)->ranks_.at(name));
          },
      .deliver = [](tessera_peer* from, const void* frame,
                    std::size_t) { require(read_data(frame) == ++reinterpret_cast<Rank*>(from)->received); },
      .writable = [](tessera_peer*) {},
      .failed = [](tessera_peer*, const char*) { require(false); },
  };
  std::array<Rank, kThreads> ranks_;
};

std::string fault_in(const Traffic& traffic, Weakening weakening = {}) {
  { const shm::Regions first; }  // It allocates once for good, which the checker would report as a leak.
  return check([&] { return std::make_unique<Stream>(traffic); },
               weakening.function.empty() ? kExecutions : kMostExecutionsToFail, weakening);
}

TEST(ShmModel, RingPublishesItsFramesAndWakesItsReceiver) {
  const Traffic traffic{.local_ranks = 2, .is_oversubscribed = true, .senders = 1, .frames = 3, .frame_size = 8};
  EXPECT_EQ(fault_in(traffic), "");
  EXPECT_EQ(fault_in(traffic, {"publish", Operation::store}), "DATA RACE");
  EXPECT_EQ(fault_in(traffic, {"peek", Operation::load}), "DATA RACE");
  EXPECT_EQ(fault_in(traffic, {"wake_peer_if_asleep", Operation::fence}), "DEADLOCK");
  EXPECT_EQ(fault_in(traffic, {"arm", Operation::fence}), "DEADLOCK");
}

TEST(ShmModel, HeavyFenceOfTheSleeperStandsInForTheSenders) {
  const Traffic traffic{.local_ranks = 2, .is_oversubscribed = false, .senders = 1, .frames = 3, .frame_size = 8};
  EXPECT_EQ(fault_in(traffic), "");
  EXPECT_EQ(fault_in(traffic, {"heavy_fence", Operation::fence}), "DEADLOCK");
}

TEST(ShmModel, FullRingIsReusedOnlyOnceReadAndWakesItsSender) {
  const Traffic traffic{
      .local_ranks = 2, .is_oversubscribed = true, .senders = 1, .frames = 6, .frame_size = kLongFrame};
  EXPECT_EQ(fault_in(traffic), "");
  EXPECT_EQ(fault_in(traffic, {"has_room", Operation::load}), "DATA RACE");
  EXPECT_NE(fault_in(traffic, {"consume_lines", Operation::store}), "");
  EXPECT_EQ(fault_in(traffic, {"offer_room", Operation::load}), "DEADLOCK");
}

TEST(ShmModel, QueueKeepsEachSendersOrderAndWakesItsReceiver) {
  const Traffic traffic{
      .local_ranks = kRanksWithoutRings, .is_oversubscribed = true, .senders = 2, .frames = 2, .frame_size = 8};
  EXPECT_EQ(fault_in(traffic), "");
  EXPECT_NE(fault_in(traffic, {"push", Operation::update}), "");
  EXPECT_EQ(fault_in(traffic, {"drain", Operation::update}), "DATA RACE");
  EXPECT_EQ(fault_in(traffic, {"push", Operation::load}), "DEADLOCK");
}

TEST(ShmModel, FullQueueReusesASlotOnlyOnceReadAndWakesItsSenders) {
  const Traffic traffic{.local_ranks = kRanksWithoutRings,
                        .is_oversubscribed = true,
                        .senders = 2,
                        .frames = 2,
                        .frame_size = kLongFrame,
                        .has_one_free_slot = true};
  EXPECT_EQ(fault_in(traffic), "");
  EXPECT_NE(fault_in(traffic, {"give_back", Operation::update}), "");
  EXPECT_EQ(fault_in(traffic, {"wake_senders", Operation::load}), "DEADLOCK");
}

}  // namespace
}  // namespace tessera::model
