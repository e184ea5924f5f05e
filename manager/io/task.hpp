#pragma once

#include <boost/asio/awaitable.hpp>
#include <chrono>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "manager/io/event_loop.hpp"

// GCC 12 destroys a braced temporary twice if it stands in a co_await expression, so give such a value a name first.
namespace tessera::manager {

// Starts when it is awaited or spawned.
template <class Result = void>
using Task = boost::asio::awaitable<Result>;

// What the task throws comes out of the loop.
void spawn(EventLoop& loop, Task<> task);
// Runs the loop until the task has ended.
void run_to_end(EventLoop& loop, Task<> task);

Task<> sleep_for(double seconds);
// Waits for all of them, even if one throws.
Task<> together(std::vector<Task<>> tasks);
Task<> together(Task<> first, Task<> second);

// A condition variable for tasks: whoever changes what a predicate reads calls `notify`.
class Condition {
 public:
  Task<> wait(std::function<bool()> predicate);
  // False if the time ran out first.
  Task<bool> wait_for(double seconds, std::function<bool()> predicate);
  // Waiters resume from the loop, never within this call.
  void notify();

 private:
  struct Waiter;

  Task<bool> wait_until(std::chrono::steady_clock::time_point deadline, std::function<bool()> predicate);

  std::vector<std::weak_ptr<Waiter>> waiters_;
};

}  // namespace tessera::manager
