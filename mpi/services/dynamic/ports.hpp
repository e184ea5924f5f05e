// How two processes that share no communicator set up an out-of-band channel. They speak through the transports:
//
//   client --> connect request    the port, and the client's endpoint address
//   server --> accept             or `closed`, as soon as it finds the port closed
//   client --> confirm            or `cancel`, which it may send at any time when it gives up
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "mpi/services/communicators/oob_channel.hpp"

namespace tessera::mpi {

std::string open_port();
void close_port(std::string_view name);

// A port of the library's own.
class TemporaryPort {
 public:
  TemporaryPort() : name_(open_port()) {}
  ~TemporaryPort();
  TemporaryPort(const TemporaryPort&) = delete;
  TemporaryPort& operator=(const TemporaryPort&) = delete;

  const std::string& name() const { return name_; }

 private:
  std::string name_;
};

// When to stop waiting for the other side. By default, never.
struct WaitLimit {
  std::int64_t seconds = 0;  // no timeout unless positive
  std::string timeout_message;
  // Gives a reason to stop, if there is one. It is polled, less often the longer the wait lasts.
  std::function<std::optional<std::string>()> early_end;
};

// These block, and throw ErrorClass::port.
OobChannel accept_on_port(std::string_view name, const WaitLimit& limit);
OobChannel request_connection(std::string_view name, const WaitLimit& limit);

}  // namespace tessera::mpi
