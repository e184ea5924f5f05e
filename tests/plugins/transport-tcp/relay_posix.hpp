#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <thread>

#include "plugins/transport-tcp/connect/handshake.hpp"
#include "plugins/transport-tcp/records/record.hpp"
#include "tests/plugins/transport-tcp/sockets_posix.hpp"

namespace tessera::conformance {

// Stands between callers and one party, and passes their greetings and records on as a function has rewritten them.
class Relay {
 public:
  struct Piece {
    bool is_from_caller;
    int number;  // 0 for a greeting, and then those of the connection's records
    std::string bytes;
    bool is_last = false;  // the connection ends after these bytes
  };
  // Each direction of each connection calls it from a thread of its own.
  using Meddling = std::function<void(Piece&)>;

  Relay(const Party& callee, Meddling meddle)
      : address_(address_via(callee, "127.0.0.1:" + std::to_string(listener_.listen_at("127.0.0.1")))),
        meddle_(std::move(meddle)),
        acceptor_([this, port = port_of(callee)] { serve(port); }) {}

  Relay(const Relay&) = delete;
  ~Relay() {
    shutdown(listener_.descriptor(), SHUT_RDWR);
    acceptor_.join();
    for (const RawSocket& end : ends_) shutdown(end.descriptor(), SHUT_RDWR);
    for (std::thread& pump : pumps_) pump.join();
  }

  const std::string& address() const { return address_; }

 private:
  void serve(int port) {
    for (int accepted = 0; (accepted = listener_.take_caller()) >= 0;) {
      const RawSocket& caller = ends_.emplace_back(accepted);
      const RawSocket& callee = ends_.emplace_back();
      callee.try_calling(port);
      pumps_.emplace_back([&] { pump(caller, callee, true); });
      pumps_.emplace_back([&] { pump(callee, caller, false); });
    }
  }

  static bool read_up_to(const RawSocket& from, std::string& bytes, std::size_t size) {
    const std::size_t start = bytes.size();
    bytes.resize(size);
    return recv(from.descriptor(), &bytes[start], size - start, MSG_WAITALL) == static_cast<ssize_t>(size - start);
  }

  static bool read_piece(const RawSocket& from, Piece& piece) {
    if (piece.number == 0) {
      return read_up_to(from, piece.bytes, piece.is_from_caller ? sizeof(tcp::Hello) : sizeof(tcp::Welcome));
    }
    tcp::RecordSize size = 0;
    if (!read_up_to(from, piece.bytes, sizeof size)) return false;
    std::memcpy(&size, piece.bytes.data(), sizeof size);
    return read_up_to(from, piece.bytes, tcp::sealed_size(size));
  }

  void pump(const RawSocket& from, const RawSocket& to, bool is_from_caller) {
    for (Piece piece{is_from_caller, 0}; !piece.is_last && read_piece(from, piece); ++piece.number) {
      meddle_(piece);
      to.say(std::exchange(piece.bytes, {}));
    }
    shutdown(from.descriptor(), SHUT_RDWR);
    shutdown(to.descriptor(), SHUT_RDWR);
  }

  RawSocket listener_;
  std::string address_;
  Meddling meddle_;
  std::list<RawSocket> ends_;
  std::list<std::thread> pumps_;
  std::thread acceptor_;
};

}  // namespace tessera::conformance
