#include "support/os/cgroup.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace tessera {
namespace {

class Cgroup : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(mount); }

  void put(const std::string& file, const std::string& text) const {
    std::filesystem::create_directories((mount / file).parent_path());
    std::ofstream(mount / file) << text << '\n';
  }

  const std::filesystem::path mount = testing::TempDir() + "tessera-cgroup-" + std::to_string(getpid());
};

TEST_F(Cgroup, TightestAncestorWinsAndIsRoundedUp) {
  put("a/b/cpu.max", "max 100000");
  put("a/cpu.max", "250000 100000");
  put("cpu.max", "800000 100000");
  EXPECT_EQ(cgroup_core_limit("0::/a/b\n", mount), 3);
}

TEST_F(Cgroup, ContainerSeesItsOwnGroupAsTheRootOfVersion1) {
  put("cpu/cpu.cfs_quota_us", "50000");
  put("cpu/cpu.cfs_period_us", "100000");
  EXPECT_EQ(cgroup_core_limit("5:memory:/x\n4:cpu,cpuacct:/docker/abc\n", mount), 1);
}

TEST_F(Cgroup, NoQuotaIsNoLimit) {
  put("cpu/cpu.cfs_quota_us", "-1");
  put("cpu/cpu.cfs_period_us", "100000");
  for (const char* membership : {"4:cpu:/\n0::/\n", "", "nonsense"}) EXPECT_FALSE(cgroup_core_limit(membership, mount));
}

}  // namespace
}  // namespace tessera
