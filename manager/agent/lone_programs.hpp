#pragma once

#include <functional>

#include "manager/io/event_loop.hpp"
#include "protocol/lone_reports.hpp"

namespace tessera::manager {

// Notices MPI programs below this agent that run without the job's variables, and so each as a job of one.
class LonePrograms {
 public:
  LonePrograms(EventLoop& loop, std::function<bool()> is_any_rank_awaited)
      : timer_(loop), is_any_rank_awaited_(std::move(is_any_rank_awaited)) {}

  // A program on our library reports itself. One on another MPI must be looked for, which goes on at growing
  // intervals until all ranks have joined or ended.
  void start_looking() { look_after(kFirstIntervalSeconds); }
  bool has_seen_any() { return has_seen_any_ = has_seen_any_ || reports_.take(); }

 private:
  static constexpr double kFirstIntervalSeconds = 0.25;
  static constexpr double kLongestIntervalSeconds = 8;

  void look_after(double seconds);

  Timer timer_;
  std::function<bool()> is_any_rank_awaited_;
  LoneReports reports_;
  bool has_seen_any_ = false;
};

}  // namespace tessera::manager
