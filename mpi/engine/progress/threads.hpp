// Of the threads that wait in MPI, one polls the transports and sleeps on them. The others, its followers, sleep
// until their condition holds or it is their turn to poll. All of this is under the engine's lock.
#pragma once

#include <thread>

#include "mpi/base/list.hpp"
#include "mpi/engine/progress/system.hpp"
#include "mpi/engine/progress/wait.hpp"

namespace tessera::mpi {

class WaitingThreads {
 public:
  // Makes this thread the poller for a while, unless it is so already.
  class PollerRole {
   public:
    explicit PollerRole(WaitingThreads& threads) : threads_(threads), was_poller_(threads.has_poller()) {
      threads.poller_ = std::this_thread::get_id();
    }
    ~PollerRole() {
      if (!was_poller_) threads_.poller_ = {};
    }
    PollerRole(const PollerRole&) = delete;
    PollerRole& operator=(const PollerRole&) = delete;

   private:
    WaitingThreads& threads_;
    bool was_poller_;
  };

  explicit WaitingThreads(System& system) : system_(system) {}

  // A thread that fell asleep while the lock was biased has not taken the role.
  bool has_poller() const { return poller_ != std::thread::id() || is_poller_asleep(); }
  bool must_follow() const { return has_poller() && poller_ != std::this_thread::get_id(); }
  // Then the transports are armed, and must not be polled.
  bool is_poller_asleep() const { return sleeping_pollers_condition_ != nullptr; }

  // Both give the lock up meanwhile. Another thread ends the sleep if it makes the condition true.
  void sleep_as_poller(const Condition& condition, const WaitSet& wait_set);
  void sleep_as_follower(const Condition& condition, const WaitSet& wait_set);

  // For whoever has changed anything that another thread may be waiting for.
  void wake(bool has_ready_work);

 private:
  class Follower;

  System& system_;
  std::thread::id poller_;
  const Condition* sleeping_pollers_condition_ = nullptr;
  bool was_poller_woken_ = false;
  List<Follower> followers_;
};

}  // namespace tessera::mpi
