#include "manager/smpd/jobs/history.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <string>

namespace tessera::manager {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kAll = 1000000;

class HistoryFiles : public testing::Test {
 protected:
  HistoryFiles() { fs::create_directory(folder); }
  ~HistoryFiles() override { fs::remove_all(folder); }

  static JobSummary job(const std::string& id) {
    return {.id = id, .user = "ada", .owner = "ada", .command = "./heat \"a b\"", .nodes = {{"alpha", 2}}};
  }
  std::vector<JobSummary> after_restart() const { return History(folder).list({.administrator = true}, kAll); }

  const fs::path folder = fs::path(testing::TempDir()) / ("history-" + std::to_string(std::random_device()()));
};

TEST_F(HistoryFiles, AJobWhoseEndWasNotSeenIsKeptAsSuch) {
  History history(folder);
  history.begin(job("lost"));
  history.begin(job("seen"));
  JobSummary seen = job("seen");
  seen.has_status = true;
  seen.status = 3;
  history.end(seen);

  const std::vector<JobSummary> jobs = after_restart();
  ASSERT_EQ(jobs.size(), 2U);
  EXPECT_EQ(jobs[0].status, 3);
  EXPECT_EQ(jobs[0].command, seen.command);
  EXPECT_EQ(jobs[0].nodes.at(0).ranks, 2);
  EXPECT_FALSE(jobs[1].has_status);
  EXPECT_EQ(jobs[1].ended, 0);
}

TEST_F(HistoryFiles, ALineThatWasCutOffCostsOnlyItself) {
  History(folder).end(job("before"));
  std::ofstream(folder / "history.jsonl", std::ios::app) << R"({"id":"cut)";
  History(folder).end(job("after"));
  const std::vector<JobSummary> jobs = after_restart();
  ASSERT_EQ(jobs.size(), 2U);
  EXPECT_EQ(jobs[0].id, "after");
}

TEST_F(HistoryFiles, DropsTheOldestJobs) {
  constexpr int kJobs = 600;
  History history(folder);
  for (int number = 1; number <= kJobs; ++number) {
    JobSummary large = job(std::to_string(number));
    large.command.assign(10000, 'x');
    history.end(large);
  }
  for (const fs::directory_entry& file : fs::directory_iterator(folder))
    EXPECT_LE(file.file_size(), History::kMaxFileBytes);
  const std::vector<JobSummary> jobs = after_restart();
  EXPECT_EQ(jobs.front().id, std::to_string(kJobs));
  EXPECT_LE(jobs.size() * 10000, History::kMaxFileBytes);
  EXPECT_EQ(jobs.size(), history.list({.administrator = true}, kAll).size());
}

}  // namespace
}  // namespace tessera::manager
