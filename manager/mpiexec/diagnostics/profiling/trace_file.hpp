#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "manager/mpiexec/diagnostics/profiling/output_file.hpp"
#include "manager/mpiexec/diagnostics/profiling/profiled_rank.hpp"

namespace boost::json {
class object;
}

namespace tessera::manager {

// A timeline in the Trace Event Format, written as the events come. Each rank is a process of it.
class TraceFile {
 public:
  explicit TraceFile(std::string path);

  void add(const ProfiledRank& rank, const profiling::Event& event, bool is_unfinished = false);
  // Says what went wrong, if anything did.
  std::string close(const ProfiledRanks& ranks);

 private:
  double microseconds(std::int64_t time) const;
  void add_call(const ProfiledRank& rank, const profiling::Event& call, bool is_unfinished);
  void add_entry(std::int32_t process, int thread, boost::json::object entry);

  OutputFile file_;
  std::int64_t origin_ = profiling::now_ns();
  bool is_empty_ = true;
  std::map<std::pair<std::int32_t, int>, std::int64_t> last_ends_;  // by process and thread
};

std::int64_t dropped_events(const ProfiledRanks& ranks);

}  // namespace tessera::manager
