#pragma once

#include <exception>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "manager/cluster/stream_keys.hpp"
#include "manager/cluster/stream_window.hpp"

namespace tessera::manager {

// One end of a stream that outlives its connections. Its tasks keep it alive until the peer has all that was written.
//
// When a connection is lost or stalls, both ends call each other, at every address. That gets through a firewall that
// lets only one of them in, and shows each what has become of the other: the kernel of a stopped or busy process
// accepts the call, and that of a dead one refuses it. The leader keeps the newest connection and closes the others.
class ResumableStream : public std::enable_shared_from_this<ResumableStream> {
 public:
  struct Peer {
    TcpOptions options;                  // with the port on which it listens, or 0
    std::string address;                 // of the first connection; empty if that is a pipe
    std::vector<std::string> addresses;  // the others
  };

  ResumableStream(EventLoop& loop, StreamSecret secret, StreamRole role, const Peer& peer);

  // The first connection, which is encrypted. Pipes carry the stream only until the two ends have a TCP connection.
  void start(std::shared_ptr<Channel> channel);
  // Takes a call of the peer's. Throws if it is somebody else's.
  Task<> answer(std::shared_ptr<Channel> channel, std::string address, service::Resume request);
  bool has_ended() const { return ending_ != nullptr; }

  // As in ByteStream.
  Task<std::size_t> read_some(std::span<char> buffer);
  Task<> write(std::string_view bytes);
  void close();

 private:
  using Self = std::shared_ptr<ResumableStream>;

  struct Connection {
    std::shared_ptr<Channel> channel;
    StreamWindow::Cursor cursor;
    bool is_pipe = false;
    bool is_stalled = false;
    bool is_open = true;
  };

  struct Destination {
    std::string address;
    // The peer has been there. Elsewhere another machine may answer, so only a handshake means anything.
    bool is_proven = false;
    bool is_being_called = false;
    std::shared_ptr<Channel> call;  // connected, and in its handshake
    int call_seconds = 0;
    std::exception_ptr refusal;  // of the last call
  };

  static Task<> receive_all(Self self, std::shared_ptr<Connection> connection);
  static Task<> send_all(Self self, std::shared_ptr<Connection> connection);
  static Task<> keep_calling(Self self, Destination& destination);
  static Task<> watch(Self self);

  Task<bool> call(Destination& destination);
  Task<> prove_and_adopt(std::shared_ptr<Channel> channel, std::string address);
  void carry(const std::shared_ptr<Connection>& connection);
  void drop(Connection& connection);
  void lose(Connection& connection, const std::exception& fault);
  Destination& destination_at(const std::string& address);
  bool needs_connection() const;
  void start_calls();
  void check_connections();
  void check_calls();
  void end(std::exception_ptr reason);

  EventLoop& loop_;
  StreamSecret secret_;
  StreamRole role_;
  TcpOptions options_;
  StreamWindow window_;
  std::shared_ptr<Connection> pipe_;
  std::list<std::shared_ptr<Connection>> connections_;  // over TCP, the oldest first
  std::list<Destination> destinations_;
  std::string last_address_;  // empty until there has been a TCP connection
  int silent_seconds_ = 0;    // for which nothing has shown that the peer's machine is there
  int doubted_seconds_ = 0;   // for which it has looked as if the peer itself had gone
  bool peer_hung_up_ = false;
  std::exception_ptr ending_;
  Condition window_changed_;
  Condition connections_changed_;
};

}  // namespace tessera::manager
