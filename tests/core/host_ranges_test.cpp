#include "support/host_ranges.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>
#include <stdexcept>

#include "core/config/settings_file.hpp"
#include "support/text.hpp"
#include "tests/core/complaint.hpp"

namespace tessera {
namespace {

std::string expanded(std::string_view text) {
  try {
    return join(expand_host_ranges(text), " ");
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
}

std::string nodes_in_file(const std::string& text) {
  std::vector<std::string> words;
  for (const NodeEntry& node : Settings(parse_settings_file(text, "f")).nodes())
    words.push_back(fmt::format("{}*{}", node.host, node.slots));
  return join(words, " ");
}

TEST(HostRanges, ExpandInTheOrderGiven) {
  EXPECT_EQ(expanded("pc[08-10,7]:4, alpha,,r[1-2]n[9-10].lab"),
            "pc08:4 pc09:4 pc10:4 pc7:4 alpha r1n9.lab r1n10.lab r2n9.lab r2n10.lab");
  EXPECT_EQ(expanded("10.0.0.[1, 3 - 4]"), "10.0.0.1 10.0.0.3 10.0.0.4");
  EXPECT_EQ(expanded("[fd00::5]:4,fd00::6,[10.0.0.1]:2,[::1]"), "[fd00::5]:4 fd00::6 [10.0.0.1]:2 [::1]");
  EXPECT_EQ(expand_host_ranges("n[1-65536]").size(), kMostRangedHosts);
}

TEST(HostRanges, SlipsAndHugeRangesAreRefusedWithTheReason) {
  const std::pair<std::string, std::string> slips[] = {{"pc[01-03", "lacks a bracket"},
                                                       {"pc01-03]", "lacks a bracket"},
                                                       {"pc[]", "no number"},
                                                       {"pc[a-c]", "go numbers"},
                                                       {"pc[01..03]", "go numbers"},
                                                       {"pc[1-]", "go numbers"},
                                                       {"pc[[1]]", "go numbers"},
                                                       {"pc[20-01]", "Write 01-20"},
                                                       {"n[0-65536]", "more than 65536"},
                                                       {"n[0-999999999999999999]", "more than 65536"},
                                                       {"n[0-999][0-999]", "more than 65536"},
                                                       {"a[1-40000],b[1-40000]", "more than 65536"},
                                                       {std::string(100000, 'n') + "[1-60000]", "too long"},
                                                       {"[1-60000]" + std::string(100000, 'n'), "too long"}};
  for (const auto& [text, reason] : slips) EXPECT_NE(expanded(text).find(reason), std::string::npos) << expanded(text);
}

TEST(HostRanges, NeighboursAreCompressed) {
  for (const char* text : {"pc[01-03,07],alpha", "n[8-11]", "pc[1-2].lab2.edu", "pc[1-2]:4,pc3:2", "a:1,a:2", "pc1", "",
                           "fd00::1,fd00::2", "r1n[1-2],r2n[1-2]"})
    EXPECT_EQ(compress_host_names(expand_host_ranges(text)), text);
}

TEST(HostRanges, CompressedNamesExpandToTheSameNames) {
  std::mt19937 random(1);
  const auto pick = [&](const std::vector<std::string>& choices) { return choices[random() % choices.size()]; };
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::string> names;
    for (auto runs = random() % 5; runs > 0; --runs) {
      const std::string before = pick({"pc", "pc0", "", "r1n", "10.0.0.", "fd00::", "[fd00::", "n99999999999999999"});
      const std::string after = before.starts_with('[') ? "]:2" : pick({"", "", ".lab2", ":4", "0", "-ib"});
      auto number = random() % 110;
      const auto width = 1 + random() % 3;
      for (auto left = 1 + random() % 6; left > 0; --left, number += random() % 3)
        names.push_back(fmt::format("{}{:0{}}{}", before, number, width, after));
    }
    ASSERT_EQ(expand_host_ranges(compress_host_names(names)), names) << compress_host_names(names);
  }
}

TEST(HostRanges, NeedNoQuotesInTheSettingsFile) {
  for (const char* text :
       {"nodes: pc[01-02,07]:4, a", "nodes: [pc[01-02,07]:4, a]", "nodes: ['pc[01-02,07]:4', a]  # pc[1-2]",
        "nodes:\n  - pc[01-02, 07]:4\n  - a", "nodes: [{host: pc[01-02,07], slots: 4}, a]",
        "nodes:\n- host: pc[01-02,07]\n  slots: 4\n- a", "nodes: [pc[0][1-2,7]:4,a]"})
    EXPECT_EQ(nodes_in_file(text), "pc01*4 pc02*4 pc07*4 a*0") << text;
  EXPECT_EQ(nodes_in_file("nodes: ['[fd00::5]:4', {host: 'fd00::6', slots: 2}]"), "fd00::5*4 fd00::6*2");
  EXPECT_COMPLAINT(nodes_in_file("nodes:\n  - a\n  - pc[9-1]\n"), "f:3: \"pc[9-1]\" counts backwards");
  EXPECT_COMPLAINT(nodes_in_file("nodes: [pc[a-c]]\n"), "pc[01-03,07]");
  EXPECT_COMPLAINT(nodes_in_file("nodes:\n- a[1-40000]\n- b[1-40000]\n"), "more than 65536");
}

}  // namespace
}  // namespace tessera
