// The part of job_messages.hpp that serves -profile, -trace, -report and -check.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/profile_record.hpp"

namespace tessera::manager {

struct RowText {
  profiling::RowKind kind = profiling::RowKind::label;
  std::string text;
};

struct RankSummary {
  bool has_joined = false;
  std::uint64_t name = 0;        // as its peers' rows have it
  std::int64_t nanoseconds = 0;  // from joining the job to leaving it, or to its end
  std::int64_t dropped_events = 0;
  std::vector<profiling::Totals> totals;  // by row
  std::vector<profiling::PeerRow> peers;
  std::vector<profiling::Event> unfinished;  // the calls that it ended in
};

// What is new in a rank's record. While the rank runs, the next waits for ProfileDataTaken. Only the last, which
// comes before RankEnded, has a summary.
struct ProfileData {
  std::int32_t process = 0;
  std::vector<RowText> rows;
  std::vector<profiling::Event> events;
  RankSummary summary;
};

struct ProfileDataTaken {
  std::int32_t process = 0;
};

// An agent sends its time, and gets it back together with the controller's.
struct ClockReading {
  std::int64_t agent_ns = 0;
  std::int64_t controller_ns = 0;
};

}  // namespace tessera::manager
