#pragma once

#include <functional>
#include <optional>

#include "manager/io/signals.hpp"
#include "manager/mpiexec/console/console.hpp"
#include "manager/mpiexec/context.hpp"
#include "manager/mpiexec/diagnostics/exit_reason.hpp"
#include "manager/mpiexec/launch/nodes.hpp"

namespace tessera::manager {

// Ends a job early, after a failure, a signal or its timeout: the ranks are signalled, and after a grace killed. It
// keeps the reason, and passes on the signals that do not end a job.
class Shutdown {
 public:
  struct Events {
    std::function<void()> begun;
    // Killing has not ended the job. The loop stops a moment after this.
    std::function<void()> stalled;
  };

  Shutdown(const JobContext& context, Nodes& nodes, Console& console, Events events);

  // The first reason is the one reported. This alone lets the job go on.
  void record(const ExitReason& reason);
  void fail(const ExitReason& reason);
  void stop_at_request(const ExitReason& reason, tessera_signal signal);
  // The timeout starts anew when the job leaves the queue.
  void set_queued(bool is_queued);
  // From now on; 0 is for ever.
  void cap_time(int seconds);
  // No rank is left to stop, and the timeout no longer applies.
  void ranks_have_ended();

  bool has_begun() const { return has_begun_; }
  const std::optional<ExitReason>& reason() const { return reason_; }

 private:
  void signalled(tessera_signal signal);
  void stop(tessera_signal signal, double delay_seconds, double grace_seconds);
  void kill_ranks();
  void watch_for_stall();

  JobContext context_;
  Nodes& nodes_;
  Console& console_;
  Events events_;
  Signals signals_;
  std::optional<ExitReason> reason_;
  bool has_begun_ = false;
  bool was_asked_to_stop_ = false;
  Timer timeout_;
  Timer time_cap_;
  Timer escalation_;
  Timer stall_;
  Timer suspension_;
};

}  // namespace tessera::manager
