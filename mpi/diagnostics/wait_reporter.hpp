// Keeps mpiexec told of this process's long waits, as protocol/wait_report.hpp describes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "mpi/engine/progress/wait.hpp"
#include "protocol/pmi_wire.hpp"
#include "protocol/wait_report.hpp"

namespace tessera::mpi {

class WaitReporter final : public LongWaitObserver {
 public:
  void began(const Wait& wait) override;
  void ended(const Wait& wait) noexcept override;
  void goes_on(WaitSet& wait_set) override;

  // The jobs that live on must learn how much this one has sent them.
  void report_last_traffic();

  bool may_threads_call_at_once = false;

 private:
  struct Waiter {
    const Wait* wait;
    std::thread::id thread;
    waits::Thread call;
  };

  // With the same waiters, an equal state means that nothing has happened.
  struct State {
    std::int64_t frames = 0;
    std::string reason_for_progress;

    bool operator==(const State&) const = default;
  };

  void report(bool with_traffic = false);
  State present_state() const;
  bool do_all_callers_wait() const;
  void confirm();

  std::vector<Waiter> waiters_;
  std::int64_t serial_ = 0;
  State reported_;
  std::int64_t next_look_ns_ = 0;
  std::optional<pmi::Message> question_;
};

}  // namespace tessera::mpi
