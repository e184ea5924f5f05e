// A process has one client, so this is one test. Run it as the ranks of a job, under the plugin's launcher.
#include <gtest/gtest.h>
#include <tessera/bootstrap.h>

#include <string>
#include <thread>

#include "harness.hpp"

namespace tessera::conformance {
namespace {

// As long as an endpoint address may be.
std::string value_of(int rank, int round) { return std::to_string(rank * 10 + round) + ":" + std::string(900, 'v'); }

class BootstrapRank : public testing::Test {
 protected:
  // In odd rounds by the wait handle, and in even ones by blocking.
  void pass_fence(int round) {
    const int before = fences_;
    ASSERT_TRUE(plugin_.enter_fence(client_, &error_)) << error_.message;
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    const bool blocks = round % 2 == 0;
    while (fences_ == before) {
      ASSERT_LT(std::chrono::steady_clock::now(), deadline) << "the fence did not end";
      const std::intptr_t handle = blocks ? -1 : plugin_.wait_handle(client_);
      ASSERT_TRUE(handle == -1 || becomes_ready(handle, kPatience)) << "the wait handle did not become ready";
      ASSERT_TRUE(plugin_.poll(client_, blocks, &error_)) << error_.message;
    }
    ASSERT_TRUE(plugin_.poll(client_, 0, &error_)) << error_.message;
    ASSERT_EQ(fences_, before + 1);
  }

  const tessera_bootstrap plugin_ = table_under_test<tessera_bootstrap>();
  const TestHost host_;
  int fences_ = 0;
  const std::thread::id thread_ = std::this_thread::get_id();
  const tessera_bootstrap_events events_{
      sizeof events_, this,
      [](void* context) {
        auto& self = *static_cast<BootstrapRank*>(context);
        EXPECT_EQ(std::this_thread::get_id(), self.thread_) << "an event came from the plugin's own thread";
        ++self.fences_;
      },
      [](void*, const char* line) { ADD_FAILURE() << "a line came unasked: " << line; }};
  tessera_bootstrap_client* client_ = nullptr;
  tessera_error error_{};
};

TEST_F(BootstrapRank, SeesWhatEachRankPutBeforeEachFence) {
  ASSERT_TRUE(plugin_.open && plugin_.join && plugin_.leave && plugin_.put && plugin_.get && plugin_.enter_fence &&
              plugin_.poll && plugin_.wait_handle && plugin_.abort);
  client_ = plugin_.open(host_.table(), &events_, &error_);
  ASSERT_NE(client_, nullptr) << "start this program with the plugin's launcher. " << error_.message;
  tessera_bootstrap_job job{};
  job.size = sizeof job;
  ASSERT_TRUE(plugin_.join(client_, 1, &job, &error_)) << error_.message;
  ASSERT_TRUE(job.name != nullptr && job.rank >= 0 && job.rank < job.rank_count);

  for (int round = 0; round < 4; ++round) {
    const auto key_of = [round](int rank) { return "key-" + std::to_string(round) + "-" + std::to_string(rank); };
    const auto expected_of = [&](int rank) { return round == 0 ? std::string(job.name) : value_of(rank, round); };
    ASSERT_TRUE(plugin_.put(client_, key_of(job.rank).c_str(), expected_of(job.rank).c_str(), &error_))
        << error_.message;
    ASSERT_NO_FATAL_FAILURE(pass_fence(round));
    for (int rank = 0; rank < job.rank_count; ++rank) {
      const char* value = nullptr;
      ASSERT_TRUE(plugin_.get(client_, rank, key_of(rank).c_str(), &value, &error_)) << error_.message;
      EXPECT_STREQ(value, expected_of(rank).c_str());
    }
  }
  if (job.has_shared_keys != 0) {
    const char* value = "";
    ASSERT_TRUE(plugin_.get(client_, TESSERA_BOOTSTRAP_ANY_RANK, "never-put", &value, &error_)) << error_.message;
    EXPECT_EQ(value, nullptr);
  }
  ASSERT_NO_FATAL_FAILURE(pass_fence(0));
  EXPECT_TRUE(plugin_.leave(client_, &error_)) << error_.message;
}

}  // namespace
}  // namespace tessera::conformance
