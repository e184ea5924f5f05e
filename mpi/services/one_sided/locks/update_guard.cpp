#include "mpi/services/one_sided/locks/update_guard.hpp"

#include <chrono>
#include <thread>

#include "mpi/base/copy/cache_hints.hpp"
#include "mpi/base/error.hpp"
#include "mpi/engine/engine.hpp"
#include "mpi/engine/job/foreign_peers.hpp"

namespace tessera::mpi::rma {
namespace {

constexpr unsigned kSpinsBeforeYielding = 100;
constexpr std::chrono::milliseconds kTimeBetweenLossChecks{100};

// It runs no task, since the caller may be one.
void check_holder(const std::atomic<int>& updater, const Communicator& communicator) {
  const int holder = updater.load() - 1;
  if (holder < 0 || holder >= communicator.size()) return;
  progress().poll_transports();
  if (const auto loss = loss_of(communicator.group().member(holder))) {
    fail(ErrorClass::proc_aborted, "rank {} of the window was lost during an atomic access: {}", holder, *loss);
  }
}

}  // namespace

void UpdateGuard::contend(std::atomic<int>& updater, const Communicator& communicator) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point next_check;
  for (unsigned spins = 0;; ++spins) {
    int holder = updater.load(std::memory_order_relaxed);
    if (holder == 0 && updater.compare_exchange_strong(holder, communicator.rank() + 1)) return;
    if (spins < kSpinsBeforeYielding) {
      pause_spinning();
      continue;
    }
    std::this_thread::yield();
    if (Clock::now() < next_check) continue;
    if (spins > kSpinsBeforeYielding) check_holder(updater, communicator);
    next_check = Clock::now() + kTimeBetweenLossChecks;
  }
}

}  // namespace tessera::mpi::rma
