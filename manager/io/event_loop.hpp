#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "manager/io/handle.hpp"

namespace boost::asio {
class io_context;
}

// Asio for state machines that react to events in any order, such as a rank's pipes. What has steps in a sequence is a
// coroutine instead: see task.hpp. Callbacks come only from within EventLoop::run, and never after the object that was
// given them is destroyed, which a callback itself may do.
namespace tessera::manager {

class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  // Until stop. What a callback throws comes out here.
  void run();
  void stop();
  // From any thread.
  void post(std::function<void()> task);

  boost::asio::io_context& context() { return *context_; }

 private:
  std::unique_ptr<boost::asio::io_context> context_;
};

class Timer {
 public:
  explicit Timer(EventLoop& loop);
  ~Timer();

  // Replaces whatever it was waiting for.
  void start(double seconds, std::function<void()> expired);
  void cancel();
  bool running() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Calls `ready` whenever a descriptor is readable or an event is signalled. The callback must reset it.
class Watch {
 public:
  Watch(EventLoop& loop, Handle handle, std::function<void()> ready);
  ~Watch();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Our end of one of pipes.hpp's pipes.
class Pipe {
 public:
  Pipe(EventLoop& loop, Handle handle);
  ~Pipe();

  // One read at a time. It gives no bytes only at the end.
  void read(std::size_t most, std::function<void(std::string_view)> done);
  // Never blocks. The bytes are dropped if the other end has gone.
  void write(std::string_view bytes);
  // Calls back once nothing waits to be written, which may be at once.
  void when_written(std::function<void()> done);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tessera::manager
