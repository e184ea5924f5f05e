#pragma once

#include <vector>

#include "plugins/transport-tcp/streams/stream.hpp"

namespace tessera::tcp {

// To a peer on this node: one socket, used as it is. No network can read or break it.
class LocalStream final : public Stream {
 public:
  using Stream::Stream;

  std::size_t write(std::span<const std::byte> first, std::span<const std::byte> second) override;
  std::size_t read(std::span<std::byte> room) override;
  bool is_flushed() const override { return backlog_.empty() || !socket_.is_open(); }
  bool advance() override;
  bool is_unsettled() const override { return rails_.is_calling() || !is_flushed(); }
  void watch(bool for_input, bool for_room) override;
  Handle bare_socket() const override { return backlog_.empty() ? socket_.handle() : kNoHandle; }
  bool can_coalesce() const override { return bare_socket() != kNoHandle; }
  void hold_until_acknowledged(bool holds) override;
  void acknowledge_at_once() override;
  bool continue_closing() override;

 private:
  void adopt(Connection connection) override;
  std::size_t send(std::span<const std::byte> first, std::span<const std::byte> second = {});
  bool send_backlog();
  void update_watch();

  Socket socket_;
  std::vector<std::byte> backlog_;  // written before there was a socket
  IoResult last_write_;
  Interest wanted_{.reading = true};
};

}  // namespace tessera::tcp
