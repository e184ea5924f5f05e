// Gets and puts. Each test runs for whichever of the two the link has, from `a` on memory that `b` has registered.
#include <algorithm>
#include <list>

#include "fixture.hpp"

namespace tessera::conformance {
namespace {

constexpr std::uint32_t kBothAccesses = TESSERA_ACCESS_GET | TESSERA_ACCESS_PUT;

struct Direction {
  const char* name;
  decltype(tessera_transport::get) call;
  std::uint32_t access;
};

class Registered {
 public:
  Registered(Party& owner, char* data, std::size_t size, std::uint32_t access) : owner_(owner) {
    tessera_error error{};
    memory_ = owner.calls.register_memory(owner.endpoint(), data, size, access, &key, &error);
    if (memory_ == nullptr) throw std::runtime_error(error.message);
  }
  Registered(const Registered&) = delete;
  Registered& operator=(const Registered&) = delete;
  ~Registered() { owner_.calls.deregister_memory(owner_.endpoint(), memory_); }

  tessera_key key{};

 private:
  Party& owner_;
  tessera_memory* memory_;
};

// Memory on both sides, and what each must hold by now.
struct Buffers {
  explicit Buffers(std::size_t size) : local(pattern(size, 1)), remote(pattern(size, 2)) {}

  void expect_copy(const Direction& direction, std::size_t local_at, std::size_t remote_at, std::size_t size) {
    if (direction.access == TESSERA_ACCESS_GET) {
      due_local.replace(local_at, size, due_remote, remote_at, size);
    } else {
      due_remote.replace(remote_at, size, due_local, local_at, size);
    }
  }
  bool are_as_due() const { return local == due_local && remote == due_remote; }

  std::string local;
  std::string remote;
  std::string due_local = local;
  std::string due_remote = remote;
};

class Transfers : public Transport {
 protected:
  void SetUp() override {
    const std::uint32_t capabilities = a.connect(b).limits.capabilities;
    if (a.calls.get != nullptr && (capabilities & TESSERA_LINK_GET) != 0) {
      directions.push_back({"get", a.calls.get, TESSERA_ACCESS_GET});
    }
    if (a.calls.put != nullptr && (capabilities & TESSERA_LINK_PUT) != 0) {
      directions.push_back({"put", a.calls.put, TESSERA_ACCESS_PUT});
    }
    if (directions.empty()) GTEST_SKIP() << "the link has neither get nor put";
    ASSERT_TRUE(a.calls.register_memory && a.calls.deregister_memory && a.calls.disconnect)
        << "get and put need register_memory, deregister_memory and disconnect";
    if (!may_copy_between_processes()) GTEST_SKIP() << "this system forbids copies between processes";
    establish();
  }

  // Gives the transfer's id. Ids use all of their bits.
  std::uint64_t start(const Direction& direction, tessera_transfer transfer) {
    transfer.id = random();
    Party::Peer& peer = a.peer(b);
    const tessera_transfer_status status = peer.transfers[transfer.id] = direction.call(peer.link, &transfer);
    EXPECT_FALSE(status == TESSERA_STARTED && (peer.limits.capabilities & TESSERA_LINK_SHARED_MEMORY) != 0)
        << "a link with TESSERA_LINK_SHARED_MEMORY must finish each transfer at once";
    return transfer.id;
  }

  tessera_transfer_status await(std::uint64_t id) {
    Party::Peer& peer = a.peer(b);
    EXPECT_TRUE(poll_until({&a, &b}, [&] { return peer.transfers[id] != TESSERA_STARTED || !peer.failures.empty(); }))
        << "a transfer was never completed";
    return peer.transfers[id];
  }

  // Any one may be denied, but a link that denies all of them should not claim the capability.
  bool succeeds(const Direction& direction, const tessera_transfer& transfer) {
    constexpr int kMostAttempts = 20;
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      if (await(start(direction, transfer)) == TESSERA_DONE) return true;
    }
    return false;
  }

  // A network card may answer a false key by breaking the link.
  tessera_transfer_status try_false(const Direction& direction, const tessera_transfer& transfer) {
    const tessera_transfer_status status = await(start(direction, transfer));
    if (a.peer(b).failures.empty()) return status;
    a.disconnect(b.name());
    b.disconnect(a.name());
    establish();
    return TESSERA_DENIED;
  }

  std::vector<Direction> directions;
};

TEST_F(Transfers, CopyAllOfTheirMemory) {
  for (const Direction& direction : directions) {
    for (const std::size_t size : {1, 4097, 3'000'000, 3'000'001, 20'000'003}) {
      Buffers buffers(size);
      const Registered memory(b, buffers.remote.data(), size, direction.access);
      ASSERT_TRUE(succeeds(direction, {0, buffers.local.data(), size, memory.key})) << direction.name;
      buffers.expect_copy(direction, 0, 0, size);
      ASSERT_TRUE(buffers.are_as_due()) << direction.name << " of " << size << " bytes";
      b.settle();
    }
  }
}

TEST_F(Transfers, KeepToTheirOffsetAndSize) {
  constexpr std::size_t kSize = 200'000;
  constexpr std::size_t kUnaligned = 13;
  for (const Direction& direction : directions) {
    Buffers buffers(kSize + kUnaligned);
    const Registered memory(b, buffers.remote.data() + kUnaligned, kSize, kBothAccesses);
    for (int round = 0; round < 20; ++round) {
      const std::size_t size = 1 + random() % (round % 2 == 0 ? 100 : kSize);
      const std::size_t offset = round == 0 ? kSize - size : random() % (kSize - size + 1);
      const std::size_t local_at = random() % (kSize - size + 1);
      ASSERT_TRUE(succeeds(direction, {0, buffers.local.data() + local_at, size, memory.key, offset}));
      buffers.expect_copy(direction, local_at, kUnaligned + offset, size);
      ASSERT_TRUE(buffers.are_as_due()) << direction.name << " of " << size << " bytes at " << offset;
    }
  }
}

TEST_F(Transfers, ManyAtOnceEachEndOnceAndLeaveTheLinkWhole) {
  constexpr std::size_t kCount = 200;
  constexpr std::size_t kSize = 1000;
  for (const Direction& direction : directions) {
    Buffers buffers(kCount * kSize);
    std::list<Registered> memories;
    std::vector<std::uint64_t> ids;
    for (std::size_t at = 0; at < kCount * kSize; at += kSize) {
      const Registered& memory = memories.emplace_back(b, buffers.remote.data() + at, kSize, direction.access);
      ids.push_back(start(direction, {0, buffers.local.data() + at, kSize, memory.key}));
    }
    for (std::size_t i = 0; i < kCount; ++i) {
      if (await(ids[i]) != TESSERA_DONE) continue;
      ASSERT_EQ(buffers.local.compare(i * kSize, kSize, buffers.remote, i * kSize, kSize), 0)
          << "a " << direction.name << " was done before its data was in place";
    }
    a.settle();
  }
  establish();  // After a denial the host sends frames.
}

TEST_F(Transfers, NeedNoRoomForFrames) {
  for (const Direction& direction : directions) {
    const Messages posted = fill(a, a.peer(b));
    Buffers buffers(100'000);
    const Registered memory(b, buffers.remote.data(), buffers.remote.size(), direction.access);
    EXPECT_TRUE(succeeds(direction, {0, buffers.local.data(), buffers.local.size(), memory.key}));
    EXPECT_TRUE(buffers.local == buffers.remote);
    ASSERT_TRUE(arrive_at_b(posted));
    ASSERT_TRUE(poll_until({&a, &b}, [&] { return a.peer(b).has_room; }));
    b.peer(a).received.clear();
  }
}

TEST_F(Transfers, CompletionWakesASleeper) {
  for (const Direction& direction : directions) {
    Buffers buffers(1000);
    const Registered memory(b, buffers.remote.data(), buffers.remote.size(), direction.access);
    const std::uint64_t id = start(direction, {0, buffers.local.data(), buffers.local.size(), memory.key});
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (a.peer(b).transfers[id] == TESSERA_STARTED) {
      a.sleep(kPatience, [&] { b.settle(); });
      ASSERT_LT(std::chrono::steady_clock::now(), deadline) << "the sleeper was not woken";
      a.poll();
    }
  }
}

TEST_F(Transfers, BeyondTheRegisteredMemoryAreDenied) {
  constexpr std::size_t kSize = 8192;
  for (const Direction& direction : directions) {
    Buffers buffers(3 * kSize);
    const Registered memory(b, buffers.remote.data() + kSize, kSize, kBothAccesses);
    for (const std::uint64_t offset : {std::uint64_t{kSize}, std::uint64_t{kSize + 100}, std::uint64_t{0} - 100}) {
      EXPECT_EQ(try_false(direction, {0, buffers.local.data(), 100, memory.key, offset}), TESSERA_DENIED)
          << direction.name << " at " << offset;
    }
    EXPECT_TRUE(buffers.are_as_due());
    EXPECT_EQ(try_false(direction, {0, buffers.local.data(), 100, memory.key, kSize - 99}), TESSERA_DENIED);
    EXPECT_EQ(buffers.remote[2 * kSize], buffers.due_remote[2 * kSize]);
  }
}

TEST_F(Transfers, WithoutTheAccessOrAfterDeregistrationAreDenied) {
  for (const Direction& direction : directions) {
    Buffers buffers(1000);
    tessera_transfer transfer{0, buffers.local.data(), buffers.local.size()};
    transfer.key = Registered(b, buffers.remote.data(), transfer.size, direction.access).key;
    EXPECT_EQ(try_false(direction, transfer), TESSERA_DENIED) << direction.name << " with a stale key";
    const Registered other_way(b, buffers.remote.data(), transfer.size, kBothAccesses & ~direction.access);
    EXPECT_EQ(try_false(direction, transfer), TESSERA_DENIED) << direction.name << " with a stale key";
    transfer.key = other_way.key;
    EXPECT_EQ(try_false(direction, transfer), TESSERA_DENIED) << direction.name << " without that access";
    EXPECT_TRUE(buffers.are_as_due());
  }
}

// Only the first half is registered. A word that holds an address or a length is moved on to name the second.
TEST_F(Transfers, WithAnAlteredKeyTouchNoOtherMemory) {
  constexpr std::size_t kHalf = 8192;
  for (const Direction& direction : directions) {
    Buffers buffers(2 * kHalf);
    const std::string secret = buffers.remote.substr(kHalf);
    const Registered memory(b, buffers.remote.data(), kHalf, kBothAccesses);
    EXPECT_EQ(try_false(direction, {0, buffers.local.data(), kHalf, {{~0ULL, ~0ULL, ~0ULL, ~0ULL}}}), TESSERA_DENIED);
    for (std::size_t word = 0; word < std::size(memory.key.words); ++word) {
      for (const std::size_t offset : {std::size_t{0}, kHalf}) {
        tessera_transfer transfer{0, buffers.local.data(), kHalf, memory.key, offset};
        transfer.key.words[word] += kHalf;
        try_false(direction, transfer);
        ASSERT_TRUE(buffers.remote.ends_with(secret) && !buffers.local.starts_with(secret))
            << direction.name << " with word " << word << " altered";
      }
    }
  }
}

TEST_F(Transfers, EndSilentlyWithDisconnect) {
  Buffers buffers(100'000);
  const Registered memory(b, buffers.remote.data(), buffers.remote.size(), kBothAccesses);
  for (std::size_t i = 0; i < 100; ++i) {
    start(directions[i % directions.size()], {0, buffers.local.data() + i * 1000, 1000, memory.key, i * 1000});
  }
  a.disconnect(b.name());
  const std::string reused = pattern(buffers.local.size(), 3);
  std::ranges::copy(reused, buffers.local.begin());
  b.settle();
  a.settle();
  b.disconnect(a.name());
  EXPECT_TRUE(buffers.local == reused) << "a get went on after disconnect";
  EXPECT_NE(buffers.remote.substr(99'000), reused.substr(99'000)) << "a put went on after disconnect";
}

}  // namespace
}  // namespace tessera::conformance
