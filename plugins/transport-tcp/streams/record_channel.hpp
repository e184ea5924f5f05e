#pragma once

#include <vector>

#include "plugins/transport-tcp/connect/connector.hpp"
#include "plugins/transport-tcp/records/record.hpp"
#include "plugins/transport-tcp/streams/rate_estimate.hpp"

namespace tessera::tcp {

// The records of one connection.
class RecordChannel {
 public:
  RecordChannel(Connection connection, ChunkPool& pool)
      : socket(std::move(connection.socket)),
        rail(connection.rail),
        reader(std::move(connection.incoming), pool),
        cipher_(std::move(connection.outgoing)),
        pool_(pool) {}

  bool has_room() const { return unsent_.empty() && !last_write_.has_ended; }
  bool is_blocked() const { return !unsent_.empty() && !last_write_.has_ended; }
  const IoResult& last_write() const { return last_write_; }

  // Only if it has room. Keeps what the socket does not take.
  void send(const Chunk& chunk) {
    const std::span<const std::byte> record = seal_record(cipher_, chunk, pool_);
    last_write_ = transmit(socket.handle(), record);
    const std::span<const std::byte> rest = record.subspan(last_write_.bytes);
    unsent_.assign(rest.begin(), rest.end());
  }

  // Returns whether the socket has taken anything.
  bool flush() {
    if (!is_blocked()) return false;
    last_write_ = transmit(socket.handle(), unsent_);
    const auto sent = static_cast<std::ptrdiff_t>(last_write_.bytes);
    if (sent > 0) unsent_ = std::vector(unsent_.begin() + sent, unsent_.end());
    return sent > 0;
  }

  Socket socket;
  const std::size_t rail;
  RecordReader reader;
  RateEstimate rate;
  std::uint32_t asked_bytes = 0;      // as in the header
  std::uint64_t relied_on_until = 0;  // the end of the last chunk that no other connection has carried
  bool is_lagging = false;            // until it has answered all
  bool owes_answer = true;            // at first, since the last one may have been lost

 private:
  Cipher cipher_;
  ChunkPool& pool_;
  std::vector<std::byte> unsent_;  // of one record
  IoResult last_write_;
};

}  // namespace tessera::tcp
