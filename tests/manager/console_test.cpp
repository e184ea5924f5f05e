#include <gtest/gtest.h>

#include <map>
#include <random>
#include <string>
#include <vector>

#include "manager/mpiexec/console/line_merger.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr RankStream kFirst{0, Stream::output};
constexpr RankStream kSecond{1, Stream::output};

TEST(LineMerger, OthersWaitForTheRestOfALine) {
  LineMerger merger;
  merger.add(kFirst, "", "Name? ");
  EXPECT_EQ(merger.take().text, "Name? ");
  merger.add(kSecond, "", "news\n");
  EXPECT_EQ(merger.take().text, "");
  EXPECT_TRUE(merger.is_held_up());
  merger.add(kFirst, "", "Ada\nAge? ");
  EXPECT_EQ(merger.take().text, "Ada\nnews\nAge? ");
}

TEST(LineMerger, InterruptedLineGoesOnUnderANewLabel) {
  LineMerger merger;
  merger.add(kFirst, "0:", "a");
  merger.take();
  merger.add(kSecond, "1:", "b\n");
  merger.interrupt();
  EXPECT_EQ(merger.take().text, "\n1:b\n");
  merger.add(kFirst, "0:", "c\n");
  EXPECT_EQ(merger.take().text, "0:c\n");
}

TEST(LineMerger, KeepsEveryLineWholeAndInOrderHoweverTheyAreCut) {
  constexpr int kSources = 4;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::map<int, std::string> said;
    for (int source = 0; source < kSources; ++source) {
      for (int line = 0; line < 12; ++line)
        said[source] += std::string(1 + random() % 9, static_cast<char>('a' + source)) + '\n';
      if (random() % 2 == 0) said[source].pop_back();
    }

    LineMerger merger;
    std::string merged;
    std::map<int, std::size_t> taken;
    const auto take = [&] {
      const LineMerger::Batch batch = merger.take();
      merged += batch.text;
      for (const OutputTaken& credit : batch.taken) taken[credit.process] += credit.count;
    };
    for (std::map<int, std::string> unsaid = said; !unsaid.empty();) {
      const auto next = unsaid.find(static_cast<int>(random() % kSources));
      if (next == unsaid.end()) continue;
      const RankStream source{next->first, Stream::output};
      const std::size_t size = 1 + random() % 15;
      if (next->second.empty()) {
        merger.end(source);
        unsaid.erase(next);
      } else {
        merger.add(source, std::to_string(next->first), next->second.substr(0, size));
        next->second.erase(0, size);
      }
      if (random() % 3 == 0) take();
    }
    take();

    std::map<int, std::vector<std::string>> heard;
    for (const std::string& line : split(merged, '\n')) heard[line[0] - '0'].push_back(line.substr(1));
    for (const auto& [source, text] : said) {
      ASSERT_EQ(heard[source], split(text, '\n')) << "seed " << seed;
      ASSERT_EQ(taken[source], text.size()) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace tessera::manager
