#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manager/protocol/job_messages.hpp"

namespace tessera::manager {

struct RankStream {
  std::int32_t process = 0;
  Stream stream = Stream::output;

  auto operator<=>(const RankStream&) const = default;
};

// Merges the output of many ranks without mixing their lines. Part of a line is written at once, and the other streams
// are then held back until the line ends or is interrupted.
class LineMerger {
 public:
  struct Batch {
    std::string text;
    std::vector<OutputTaken> taken;
  };

  // `label` goes before each of the source's lines.
  void add(RankStream source, std::string_view label, std::string_view bytes);
  void end(RankStream source);

  // All that may be written now.
  Batch take();

  // Others wait for the rest of a line.
  bool is_held_up() const { return line_is_held_ && !waiting_.empty(); }
  // Changes when another stream takes over, and as a long line streams by.
  std::uint64_t progress() const { return progress_ / kBytesThatCountAsProgress; }
  void interrupt() { line_is_held_ = false; }

 private:
  static constexpr std::uint64_t kBytesThatCountAsProgress = 4096;

  struct Backlog {
    std::string label;
    std::string bytes;
    bool has_ended = false;
  };

  void emit(RankStream source, bool whole_lines_only, Batch& batch);

  std::map<RankStream, Backlog> backlogs_;
  std::deque<RankStream> waiting_;  // those with a backlog, oldest first
  std::optional<RankStream> open_line_;
  bool line_is_held_ = false;  // by open_line_'s stream, so that the others wait
  std::uint64_t progress_ = 0;
};

}  // namespace tessera::manager
