#include <gtest/gtest.h>

#include <map>
#include <random>
#include <string>
#include <vector>

#include "manager/mpiexec/line_merger.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr Speaker kFirst{0, Stream::output};
constexpr Speaker kSecond{1, Stream::output};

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
  constexpr int kSpeakers = 4;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::map<int, std::string> said;
    for (int speaker = 0; speaker < kSpeakers; ++speaker) {
      for (int line = 0; line < 12; ++line)
        said[speaker] += std::string(1 + random() % 9, static_cast<char>('a' + speaker)) + '\n';
      if (random() % 2 == 0) said[speaker].pop_back();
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
      const auto next = unsaid.find(static_cast<int>(random() % kSpeakers));
      if (next == unsaid.end()) continue;
      const Speaker speaker{next->first, Stream::output};
      const std::size_t size = 1 + random() % 15;
      if (next->second.empty()) {
        merger.end(speaker);
        unsaid.erase(next);
      } else {
        merger.add(speaker, std::to_string(next->first), next->second.substr(0, size));
        next->second.erase(0, size);
      }
      if (random() % 3 == 0) take();
    }
    take();

    std::map<int, std::vector<std::string>> heard;
    for (const std::string& line : split(merged, '\n')) heard[line[0] - '0'].push_back(line.substr(1));
    for (const auto& [speaker, text] : said) {
      ASSERT_EQ(heard[speaker], split(text, '\n')) << "seed " << seed;
      ASSERT_EQ(taken[speaker], text.size()) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace tessera::manager
