// All that differs between operating systems. No call here blocks.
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

struct Tuning {
  int link_timeout_s;      // 0 for none
  std::string congestion;  // as the setting
};

// Both keep the socket from child processes. A listener's port may be one that an ended job used a moment ago.
void prepare_listener(Handle socket);
void prepare_connection(Handle socket, const Tuning& tuning);

// Nagle's algorithm. To switch it off sends what it holds.
void hold_until_acknowledged(Handle socket, bool holds);
// Of all that has been read, in place of the delayed acknowledgement. Where the system cannot, it does nothing.
void acknowledge_at_once(Handle socket);
bool can_acknowledge_at_once();

// Of what was written. A reset, as after closing with bytes unread, would lose them.
std::size_t unacknowledged_bytes(Handle socket);
// Whether data has gone unacknowledged for that long, which keep-alive probes do not notice. A peer that merely
// reads nothing still acknowledges.
bool is_unanswered(Handle socket, int seconds);
// Raises this process's limit on open sockets. False if it is as high as it goes.
bool allow_more_sockets();
// Gives a socket that will last a number that the program does not need, if it can, and returns that.
Handle set_aside(Handle socket);

int longest_backlog();

// Keeps listeners' queues from filling while the rank computes: a full one drops calls, just as a firewall does.
class BacklogGuard {
 public:
  // `accept` is called on another thread when callers have waited for a while. It returns whether it could do its work.
  // Null where queues are long enough for any job.
  static std::unique_ptr<BacklogGuard> start(const std::vector<Handle>& listeners, std::function<bool()> accept);
  virtual ~BacklogGuard() = default;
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
