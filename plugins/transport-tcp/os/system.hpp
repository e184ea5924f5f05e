// All that differs between operating systems. No call here blocks, but WaitSet::wait.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "plugins/transport-tcp/os/ip.hpp"

namespace tessera::tcp {

using Handle = std::intptr_t;  // a descriptor or a SOCKET
constexpr Handle kNoHandle = -1;

// With neither bytes nor an end, the socket is not ready.
struct IoResult {
  std::size_t bytes = 0;
  bool has_ended = false;
  int error = 0;  // of std::system_category; 0 if the peer closed its end

  std::string reason() const { return error != 0 ? std::system_category().message(error) : "closed by the other end"; }
};

IoResult receive(Handle socket, std::span<std::byte> room);
// One call for both parts. Raises no signal.
IoResult transmit(Handle socket, std::span<const std::byte> first, std::span<const std::byte> second = {});

// Gives a socket references to the pages of some bytes, in place of a copy. They are read until they have arrived.
class Splicer {
 public:
  // Null where the system has no such thing, or does not allow it.
  static std::unique_ptr<Splicer> open();
  virtual ~Splicer() = default;

  // Like the plain one. Until all of `body` has gone, it must be given the rest of it and nothing else.
  virtual IoResult transmit(Handle socket, std::span<const std::byte> head, std::span<const std::byte> body) = 0;
};

// The shortest that the connection has seen.
std::optional<std::chrono::microseconds> round_trip(Handle socket);

// The peer sees the end even if a forked child shares the socket.
void close_socket(Handle socket);
// Makes closing it a reset, which discards what has not been sent.
void reset_on_close(Handle socket);
// Whether a reset also drops what has arrived and is still unread.
bool loses_input_at_reset();

// Both keep the socket from child processes. A listener's port may be one that an ended job used a moment ago.
void prepare_listener(Handle socket);
void prepare_connection(Handle socket, const std::string& congestion);

struct Silence {
  std::chrono::seconds first_probe;  // of an idle connection
  std::chrono::seconds limit;
};

// Has the system end the connection when its data or probes go unanswered, or the peer reads nothing, for that long.
void end_when_silent(Handle socket, const Silence& silence);

// Whether a bind that has failed so may succeed at another port.
bool is_port_taken(const std::error_code& error);
bool is_refusal(const std::error_code& error);
// Whether a call that has failed so may succeed when the network has recovered.
bool may_pass(const std::error_code& error);
// For how long the peer had been silent when the connection ended with this error.
std::chrono::milliseconds time_silent(Handle socket, int error, const Silence& silence);

// Nagle's algorithm. To switch it off sends what it holds.
void hold_until_acknowledged(Handle socket, bool holds);
// Of all that has been read, in place of the delayed acknowledgement. Where the system cannot, it does nothing.
void acknowledge_at_once(Handle socket);
bool can_acknowledge_at_once();

// Of what was written. A reset, as after closing with bytes unread, would lose them.
std::size_t unacknowledged_bytes(Handle socket);
// Raises this process's limit on open sockets. False if it is as high as it goes.
bool allow_more_sockets();
// Gives a socket that will last a number that the program does not need, if it can, and returns that.
Handle set_aside(Handle socket);

int longest_backlog();

// One that the program's signals and the search for deadlocks pass over. Not joinable if the system has none to spare.
std::thread start_thread(std::function<void()> work);

// What that thread sleeps on.
class WaitSet {
 public:
  WaitSet();
  ~WaitSet();

  // Until a listener has a caller, or there has been a `wake` since the last wait. A negative timeout is none.
  void wait(const std::vector<Handle>& listeners, int timeout_ms);
  void wake();

 private:
  Handle waker_;
};

struct InterfaceAddress {
  std::string name;  // of the interface
  Ip ip;
};

// Of the interfaces that are up.
std::vector<InterfaceAddress> interface_addresses();

struct Interest {
  bool reading = false;  // or accepting
  bool writing = false;  // or connecting

  bool operator==(const Interest&) const = default;
};

// Tells which sockets are ready, for as long as they are. One that has ended counts as ready.
class Poller {
 public:
  static constexpr std::size_t kMostReady = 64;

  Poller();
  ~Poller();

  // A socket with no interest is not watched at all.
  void change(Handle socket, Interest before, Interest now, void* token);
  // The tokens of up to kMostReady sockets, which take turns. Valid until the next call.
  std::span<void* const> ready();

  // Ready while a socket is, and from wake() until the next ready().
  std::intptr_t wait_handle() const;
  void wake();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tessera::tcp
