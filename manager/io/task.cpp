#include "manager/io/task.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <chrono>
#include <functional>
#include <memory>

namespace tessera::manager {
namespace {

namespace asio = boost::asio;

// With one type of handler, co_spawn is compiled once.
void start(const asio::any_io_executor& executor, Task<> task, std::function<void(std::exception_ptr)> ended) {
  asio::co_spawn(executor, std::move(task), std::move(ended));
}

Task<> expiry_or_cancellation(asio::steady_timer& timer) {
  boost::system::error_code cancelled;
  co_await timer.async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
}

std::chrono::steady_clock::time_point from_now(double seconds) {
  using std::chrono::steady_clock;
  return steady_clock::now() +
         std::chrono::duration_cast<steady_clock::duration>(std::chrono::duration<double>(seconds));
}

}  // namespace

void spawn(EventLoop& loop, Task<> task) {
  start(loop.context().get_executor(), std::move(task), [](const std::exception_ptr& error) {
    if (error) std::rethrow_exception(error);
  });
}

void run_to_end(EventLoop& loop, Task<> task) {
  start(loop.context().get_executor(), std::move(task), [&loop](const std::exception_ptr& error) {
    if (error) std::rethrow_exception(error);
    loop.stop();
  });
  loop.run();
}

Task<> sleep_for(double seconds) {
  asio::steady_timer timer(co_await asio::this_coro::executor);
  timer.expires_at(from_now(seconds));
  co_await expiry_or_cancellation(timer);
}

Task<> together(std::vector<Task<>> tasks) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  std::size_t running = tasks.size();
  std::exception_ptr first_error;
  Condition ended;
  for (Task<>& task : tasks) {
    start(executor, std::move(task), [&](const std::exception_ptr& error) {
      if (!first_error) first_error = error;
      if (--running == 0) ended.notify();
    });
  }
  co_await ended.wait([&running] { return running == 0; });
  if (first_error) std::rethrow_exception(first_error);
}

Task<> together(Task<> first, Task<> second) {
  std::vector<Task<>> both;
  both.push_back(std::move(first));
  both.push_back(std::move(second));
  return together(std::move(both));
}

struct Condition::Waiter {
  Waiter(const asio::any_io_executor& executor, std::chrono::steady_clock::time_point deadline)
      : timer(executor, deadline) {}

  asio::steady_timer timer;
};

Task<bool> Condition::wait_until(std::chrono::steady_clock::time_point deadline, std::function<bool()> predicate) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  const auto waiter = std::make_shared<Waiter>(executor, deadline);
  std::erase_if(waiters_, [](const std::weak_ptr<Waiter>& other) { return other.expired(); });
  waiters_.push_back(waiter);
  while (!predicate()) {
    if (std::chrono::steady_clock::now() >= deadline) co_return false;
    co_await expiry_or_cancellation(waiter->timer);
  }
  co_return true;
}

Task<> Condition::wait(std::function<bool()> predicate) {
  co_await wait_until(std::chrono::steady_clock::time_point::max(), std::move(predicate));
}

Task<bool> Condition::wait_for(double seconds, std::function<bool()> predicate) {
  return wait_until(from_now(seconds), std::move(predicate));
}

void Condition::notify() {
  for (const std::weak_ptr<Waiter>& entry : waiters_) {
    if (const std::shared_ptr<Waiter> waiter = entry.lock()) waiter->timer.cancel();
  }
}

}  // namespace tessera::manager
