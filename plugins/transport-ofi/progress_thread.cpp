#include "plugins/transport-ofi/progress_thread.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <system_error>
#include <tessera/posix_thread.hpp>
#include <utility>

namespace tessera::ofi {
namespace {

// A host that has not polled for this long is away.
constexpr int kLookMs = 10;

// libfabric takes itself apart when a program exits, also without MPI_Finalize. No thread may be inside it then.
std::atomic<bool> is_exiting = false;
std::atomic<int> threads_at_work = 0;

void stop_threads_at_exit() {
  static const pid_t owner = getpid();
  [[maybe_unused]] static const int registration = std::atexit([] {
    is_exiting = true;
    while (threads_at_work > 0 && getpid() == owner) std::this_thread::yield();
  });
}

Descriptor make_signal() { return Descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)); }
void set(const Descriptor& signal) { eventfd_write(signal.get(), 1); }

void clear(const Descriptor& signal) {
  eventfd_t count = 0;
  eventfd_read(signal.get(), &count);
}

void watch(const Descriptor& wait_set, int descriptor) {
  epoll_event event{.events = EPOLLIN};
  if (descriptor != -1 && epoll_ctl(wait_set.get(), EPOLL_CTL_ADD, descriptor, &event) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot wait for libfabric");
  }
}

}  // namespace

Descriptor::Descriptor(int number) : number_(number) {
  if (number == -1) throw std::system_error(errno, std::generic_category(), "cannot open a descriptor");
}

Descriptor::~Descriptor() { close(number_); }

ProgressThread::ProgressThread(Endpoint& endpoint)
    : endpoint_(endpoint),
      host_signal_(make_signal()),
      host_wait_set_(epoll_create1(EPOLL_CLOEXEC)),
      thread_signal_(make_signal()) {
  watch(host_wait_set_, host_signal_.get());
  watch(host_wait_set_, endpoint.context().fabric.wait_descriptor());
  stop_threads_at_exit();
  thread_ = posix::start_service_thread("ofi", [this] { run(); });
  if (!thread_.joinable()) throw std::runtime_error("the system has no thread to spare. Raise ulimit -u.");
}

ProgressThread::~ProgressThread() {
  is_stopped_ = true;
  set(thread_signal_);
  thread_.join();
}

bool ProgressThread::poll() {
  polls_.store(polls_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  const HostCall call(*this);
  return endpoint_.poll();
}

bool ProgressThread::arm(tessera_wait& wait) {
  const std::lock_guard lock(mutex_);
  is_armed_ = is_host_asleep_ = true;
  wait = {host_wait_set_.get(), endpoint_.has_events() ? 0 : endpoint_.prepare_to_sleep()};
  return wait.timeout_ms != 0;
}

void ProgressThread::disarm() {
  const HostCall call(*this);
  is_armed_ = is_host_asleep_ = false;
  if (std::exchange(is_host_signalled_, false)) clear(host_signal_);
}

// Any call into a provider may undo its preparation for sleep, so whoever sleeps must look again.
void ProgressThread::wake_sleepers() {
  if (std::exchange(is_parked_, false)) set(thread_signal_);
  wake_host();
}

void ProgressThread::wake_host() {
  if (!std::exchange(is_host_asleep_, false)) return;
  is_host_signalled_ = true;
  set(host_signal_);
}

// While the host polls, the thread takes the lock only for a tick.
void ProgressThread::run() {
  std::uint64_t seen_polls = 0;
  for (Sleep sleep{kLookMs};;) {
    const int fabric = sleep.watches_fabric ? endpoint_.context().fabric.wait_descriptor() : -1;
    std::array<pollfd, 2> descriptors{{{thread_signal_.get(), POLLIN}, {fabric, POLLIN}}};
    ::poll(descriptors.data(), descriptors.size(), sleep.milliseconds);
    const bool is_called = descriptors[0].revents != 0;
    if (is_called) clear(thread_signal_);
    if (is_stopped_) return;
    const std::uint64_t polls = polls_.load(std::memory_order_relaxed);
    const bool is_host_away = std::exchange(seen_polls, polls) == polls && !is_called;
    sleep = {kLookMs};
    if (!is_host_away && Clock::now() < endpoint_.next_tick()) continue;

    const std::lock_guard lock(mutex_);
    ++threads_at_work;
    if (!is_exiting && !is_host_writing) sleep = take_turn(is_host_away);
    --threads_at_work;
  }
}

ProgressThread::Sleep ProgressThread::take_turn(bool is_host_away) {
  const bool is_tick_due = Clock::now() >= endpoint_.next_tick();
  if (is_tick_due || !is_host_asleep_) {
    endpoint_.tick();
    endpoint_.advance();
    if (is_host_asleep_ && (endpoint_.has_events() || endpoint_.prepare_to_sleep() != -1)) wake_host();
  }
  if (!is_host_away || is_armed_ != is_host_asleep_) return {kLookMs};

  is_parked_ = true;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(endpoint_.next_tick() - Clock::now()).count();
  const int until_tick = static_cast<int>(std::max<std::int64_t>(left, 0));
  if (is_armed_) return {until_tick};
  const int timeout = endpoint_.prepare_to_sleep();
  return {timeout < 0 ? until_tick : std::min(timeout, until_tick), true};
}

}  // namespace tessera::ofi
