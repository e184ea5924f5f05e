#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "support/os/cores.hpp"

namespace tessera {
namespace {

TEST(Cores, HardwareThreadsOfOneCoreCountOnce) {
  const std::string folder = testing::TempDir() + "tessera-cores-" + std::to_string(::getpid());
  int cpu = 0;
  for (const char* siblings : {"0,3", "1-2", "1-2", "0,3", "4"}) {
    const std::string topology = folder + "/cpu" + std::to_string(cpu++) + "/topology";
    std::filesystem::create_directories(topology);
    std::ofstream(topology + "/thread_siblings_list") << siblings << '\n';
  }
  EXPECT_EQ(count_cores_in(folder, {0, 1, 2, 3, 4}), 3);
  EXPECT_EQ(count_cores_in(folder, {1, 2}), 1);
  EXPECT_EQ(count_cores_in(folder, {2, 3}), 2);
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace tessera
