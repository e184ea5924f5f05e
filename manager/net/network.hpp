#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "manager/io/handle.hpp"
#include "manager/io/task.hpp"

// Connections, without Asio's sockets in sight. Addresses are IPv4 or IPv6 addresses as text.
namespace tessera::manager {

// What is wrong with a peer, in words that follow its name and end with a full stop: "has another password."
class PeerError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What the system has said about a connection.
class ConnectionError : public PeerError {
 public:
  enum class Cause {
    hung_up,  // in good order, as when the peer has closed it or has died
    reset,
    cut_off,
    refused,
  };

  explicit ConnectionError(Cause cause);
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

// One read and one write may be under way at a time. Both throw PeerError once the stream has ended.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  virtual Task<std::size_t> read_some(std::span<char> buffer) = 0;
  virtual Task<> write(std::string_view bytes) = 0;
  virtual void close() = 0;
  // Closes it so that the peer sees a reset, where there is such a thing.
  virtual void abort() { close(); }
  // Where the two directions are apart, ends ours.
  virtual void close_output() {}
  // As in SilenceMeter.
  virtual int measure_silence() { return 0; }
};

Task<> read_exactly(ByteStream& stream, std::span<char> buffer);

// The next bytes that arrive, or none once the stream has ended or been closed.
Task<std::string> read_available(ByteStream& stream);

// Over a handle that carries both directions, or over one for each.
std::unique_ptr<ByteStream> stream_over(EventLoop& loop, Handle handle);
std::unique_ptr<ByteStream> stream_over(EventLoop& loop, Handle from, Handle to);

// Throws PeerError.
Task<std::vector<std::string>> resolve(std::string host, int seconds);
bool is_own_address(EventLoop& loop, const std::string& address);
// Well formed, and not one of this machine's.
bool is_foreign_address(EventLoop& loop, const std::string& address);

struct TcpOptions {
  int port = 0;
  int link_timeout = 0;
};

struct TcpConnection {
  std::unique_ptr<ByteStream> stream;
  std::string own_address;
  std::string peer_address;
};

// To the first address that answers; each has a head start on the next. Throws PeerError.
Task<TcpConnection> connect_to(EventLoop& loop, std::vector<std::string> addresses, TcpOptions options, int seconds);

// On all of this machine's addresses.
class TcpListener {
 public:
  // Port 0 takes any that is free. Throws std::runtime_error.
  TcpListener(EventLoop& loop, TcpOptions options, std::function<void(TcpConnection)> accepted);
  ~TcpListener();

  int port() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tessera::manager
