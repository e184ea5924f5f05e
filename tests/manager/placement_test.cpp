#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "manager/agent/binding/binding.hpp"
#include "manager/agent/program.hpp"
#include "manager/mpiexec/launch/placement.hpp"
#include "manager/os/system.hpp"
#include "support/text.hpp"
#include "tests/core/complaint.hpp"

namespace tessera::manager {
namespace {

std::string placed(std::vector<Host> hosts, int ranks, Spread spread = {}) {
  Placer placer(std::move(hosts), spread);
  std::string names;
  for (int rank = 0; rank < ranks; ++rank) names += placer.next();
  return names;
}

TEST(Placement, FillsSlotsInOrderAndWrapsAround) { EXPECT_EQ(placed({{"a", 2}, {"b", 1}}, 7), "aabaaba"); }

TEST(Placement, FillsFreeSlotsFirst) { EXPECT_EQ(placed({{"a", 2, 5}, {"b", 3, 1}, {"c", 1}}, 3), "bbc"); }

TEST(Placement, OverflowsToTheLeastLoadedHosts) {
  EXPECT_EQ(placed({{"a", 1, 1}, {"b", 1, 1}}, 3), "aba");
  EXPECT_EQ(placed({{"a", 2, 6}, {"b", 2, 2}}, 6), "bbbbab");
  EXPECT_EQ(placed({{"a", 8, 11}, {"b", 8, 9}, {"c", 8, 10}}, 4), "bbca");
}

TEST(Placement, RanksPerNodeGoFirstWhereTheyFit) {
  EXPECT_EQ(placed({{"a", 4, 4}, {"b", 4, 3}, {"c", 4, 2}}, 6, {.ranks_per_node = 2}), "ccbbaa");
}

TEST(Placement, ByNodeDealsRanksOutWhileSlotsLast) {
  EXPECT_EQ(placed({{"a", 3}, {"b", 1}, {"c", 2}}, 7, {.by_node = true}), "abcacaa");
}

TEST(Placement, RanksPerNodeReplacesTheSlots) {
  EXPECT_EQ(placed({{"a", 1}, {"a", 1}, {"b", 9}}, 5, {.ranks_per_node = 2}), "aabba");
}

TEST(Placement, ByNodeTakesAHostThatIsListedOftenAsOne) {
  EXPECT_EQ(placed({{"a"}, {"A"}, {"b"}, {"b"}}, 4, {.by_node = true}), "abab");
}

TEST(Placement, WrappingAroundStopsAtEachHostsLimit) {
  EXPECT_EQ(placed({{.name = "a", .slots = 2, .max_slots = 3}, {"b"}}, 7), "aababbb");
  EXPECT_COMPLAINT(placed({{.name = "a", .max_slots = 2}}, 3), "more ranks than the 2");
  EXPECT_COMPLAINT(placed({{"a", 2}, {"b"}}, 4, {.may_oversubscribe = false}), "more ranks than the 3");
}

TEST(ProcessMapping, StatesARepeatingPatternOnce) {
  EXPECT_EQ(process_mapping({5, 5, 5}), "(vector,(0,1,1))");
  EXPECT_EQ(process_mapping({0, 0, 1, 1, 2, 2}), "(vector,(0,3,2))");
  EXPECT_EQ(process_mapping({3, 3, 1, 3, 3, 1, 3}), "(vector,(0,1,2),(1,1,1))");
  EXPECT_EQ(process_mapping({0, 1, 1, 0, 2}), "(vector,(0,1,1),(1,1,2),(0,1,1),(2,1,1))");
}

// Two sockets of two cores of two threads, numbered as Linux does.
class Binding : public testing::Test {
 protected:
  std::string bound(const BindingPolicy& policy, std::size_t ranks, int threads = 1) {
    const Processors all{0, 1, 2, 3, 4, 5, 6, 7};
    const Machine machine{all, [](const Processors& /*allowed*/) { return 4; },
                          [&](bool /*with_caches*/) {
                            has_scanned_ = true;
                            Topology topology;
                            topology.objects[Unit::hwthread] = {{0}, {4}, {1}, {5}, {2}, {6}, {3}, {7}};
                            topology.objects[Unit::core] = {{0, 4}, {1, 5}, {2, 6}, {3, 7}};
                            topology.objects[Unit::socket] = {{0, 1, 4, 5}, {2, 3, 6, 7}};
                            topology.objects[Unit::node].push_back(all);
                            return topology;
                          }};
    const Bindings bindings = bind_ranks(policy, std::vector<int>(ranks, threads), machine);
    std::vector<std::string> words;
    for (std::size_t rank = 0; rank < ranks; ++rank)
      words.push_back(bindings.of_rank[rank].empty() ? "-" : split(bindings.describe(rank), ' ').back());
    return join(words, " ");
  }

  bool has_scanned_ = false;
};

TEST_F(Binding, JobThatAsksForNothingNeedsNoScanUnlessItFillsTheCores) {
  EXPECT_EQ(bound({}, 8), "0 1 2 3 4 5 6 7");
  EXPECT_EQ(bound({}, 9), "- - - - - - - - -");
  EXPECT_EQ(bound({}, 2), "- -");
  EXPECT_FALSE(has_scanned_);
}

TEST_F(Binding, JobThatFillsTheCoresGetsWholeOnes) {
  EXPECT_EQ(bound({}, 4), "0,4 1,5 2,6 3,7");
  EXPECT_EQ(bound({}, 2, 2), "0-1,4-5 2-3,6-7");
  EXPECT_EQ(bound({}, 4, 2), "0,4 1,5 2,6 3,7");
  EXPECT_EQ(bound({}, 3), "- - -");
}

TEST_F(Binding, FollowsTheFlags) {
  EXPECT_EQ(bound({.bind_to = Unit::none}, 4), "- - - -");
  EXPECT_EQ(bound({.bind_to = Unit::core}, 5), "0,4 1,5 2,6 3,7 0,4");
  EXPECT_EQ(bound({.bind_to = Unit::core, .map_by = Unit::socket}, 3), "0,4 2,6 1,5");
  EXPECT_EQ(bound({.bind_to = Unit::socket}, 2), "0-1,4-5 2-3,6-7");
  EXPECT_EQ(bound({.bind_to = Unit::socket, .map_by = Unit::core}, 2), "0-1,4-5 0-1,4-5");
  EXPECT_EQ(bound({.cpus_per_rank = 3}, 1), "0-2,4-6");
}

std::string environment_on_another_node(bool of_another_system, const std::vector<Variable>& given = {}) {
  const Prepare world{.from_windows = kOnWindows != of_another_system,
                      .environment = {{"PATH", "theirs"}, {"HOSTNAME", "theirs"}, {"PMI_RANK", "7"}, {"V", "theirs"}}};
  const std::vector<Variable> own{{"PATH", "own"}, {"HOME", "own"}, {"HOSTNAME", "own"}};
  return join(rank_environment({.given = given}, world, own).entries(), " ");
}

TEST(RankEnvironment, AllIsPassedOnButWhatNamesTheMachineOrAnOuterJob) {
  EXPECT_EQ(environment_on_another_node(false), kOnWindows ? "HOME=own HOSTNAME=own PATH=theirs;own V=theirs"
                                                           : "HOME=own HOSTNAME=own PATH=theirs V=theirs");
}

TEST(RankEnvironment, AnotherWindowsNodeStartsFromItsOwnVariables) {
  const Prepare world{.from_windows = kOnWindows, .environment = {{"NUMBER_OF_PROCESSORS", "4"}, {"TEMP", "theirs"}}};
  const std::vector<Variable> own{{"LICENCE", "own"}, {"NUMBER_OF_PROCESSORS", "8"}, {"TEMP", "own"}};
  const Environment environment = rank_environment({}, world, own);
  EXPECT_EQ(environment.find("LICENCE").has_value(), kOnWindows);
  EXPECT_EQ(environment.find("NUMBER_OF_PROCESSORS"), kOnWindows ? "8" : "4");
  EXPECT_TRUE(!kOnWindows || environment.find("TEMP") == "own");
}

TEST(RankEnvironment, AnotherSystemKeepsItsOwnPathsUnlessAFlagSetsThem) {
  EXPECT_EQ(environment_on_another_node(true), "HOME=own HOSTNAME=own PATH=own V=theirs");
  EXPECT_EQ(environment_on_another_node(true, {{"PATH", "given"}}), "HOME=own HOSTNAME=own PATH=given V=theirs");
}

}  // namespace
}  // namespace tessera::manager
