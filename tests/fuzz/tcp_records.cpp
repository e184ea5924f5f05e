// The TCP transport's record layer. The input scripts a network that cuts up, alters, repeats, moves and drops records
// and ends connections; the stream that comes out must still be the one that went in. The input is also read as a
// connection's bytes, without a cipher, to reach the queues with headers that no honest peer would send.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>
#include <deque>
#include <vector>

#include "plugins/transport-tcp/records/receive_queue.hpp"
#include "plugins/transport-tcp/records/record.hpp"
#include "plugins/transport-tcp/records/send_queue.hpp"

namespace tessera::tcp {
namespace {

using Bytes = std::vector<std::byte>;

void require(bool holds) {
  if (!holds) std::abort();
}

// Gives the reader these bytes, and `take` each chunk that comes of them.
template <class Take>
void feed(RecordReader& reader, std::span<const std::byte> bytes, const Take& take) {
  while (!bytes.empty() && !reader.has_met_forgery()) {
    const std::span<std::byte> room = reader.room();
    require(!room.empty());
    const std::size_t count = std::min(room.size(), bytes.size());
    std::copy_n(bytes.data(), count, room.data());
    bytes = bytes.subspan(count);
    reader.take(count);
    while (std::optional<Chunk> chunk = reader.next()) take(std::move(*chunk));
  }
}

class Transfer {
 public:
  explicit Transfer(Protection protection) : protection_(protection) {}

  void step(FuzzedDataProvider& script) {
    Rail& rail = rail_at(script.ConsumeBool());
    const auto amount = script.ConsumeIntegral<std::uint16_t>();
    const auto action = script.ConsumeIntegralInRange(0, 9);
    if (action == 0) return write(amount);
    if (action == 1) return send(rail);
    if (action == 2) return acknowledge();
    if (action == 3) return read(amount);
    if (action == 4) return hang_up();
    if (rail.wire.empty()) return;
    Bytes& next = rail.wire.front();
    if (action == 5 && !next.empty()) next[amount % next.size()] ^= std::byte{1} << amount % 8;
    if (action == 6) rail.wire.push_back(next);
    if (action == 7) std::swap(next, rail.wire.back());
    if (action == 8) next.resize(amount % (next.size() + 1));
    if (action == 9) deliver(rail, amount);
  }

  void finish() {
    hang_up();
    Rail& rail = rail_at(0);
    while (outgoing_.has_unsent()) send(rail);
    while (!rail.wire.empty()) deliver(rail, sealed_size(kLargestPayload));
    read(written_ - read_ + 1);
    acknowledge();
    require(read_ == written_ && outgoing_.is_empty() && unacknowledged_ == 0);
  }

 private:
  struct Rail {
    Cipher cipher;
    RecordReader reader;
    std::deque<Bytes> wire;
  };

  static std::byte byte_at(std::uint64_t position) { return static_cast<std::byte>(position % 251); }

  Rail& rail_at(std::size_t index) {
    std::unique_ptr<Rail>& rail = rails_.at(index);
    if (rail) return *rail;
    TrafficKey key{};
    std::memcpy(key.data(), &++connections_, sizeof connections_);
    rail = std::make_unique<Rail>(Rail{{protection_, key}, {{protection_, key}, pool_}});
    return *rail;
  }

  void write(std::size_t size) {
    Bytes bytes(size);
    for (std::size_t i = 0; i < size; ++i) bytes[i] = byte_at(written_ + i);
    written_ += outgoing_.append(std::span(bytes).first(size / 3), std::span(bytes).subspan(size / 3));
  }

  void send(Rail& rail) {
    if (!outgoing_.has_unsent()) return;
    const std::span<const std::byte> record = seal_record(rail.cipher, *outgoing_.next_unsent(), pool_);
    rail.wire.emplace_back(record.begin(), record.end());
    outgoing_.mark_sent();
  }

  void deliver(Rail& rail, std::size_t most) {
    Bytes& next = rail.wire.front();
    const std::size_t count = std::min(most, next.size());
    feed(rail.reader, std::span(next).first(count), [&](Chunk chunk) { require(incoming_.add(std::move(chunk))); });
    next.erase(next.begin(), next.begin() + static_cast<std::ptrdiff_t>(count));
    if (next.empty()) rail.wire.pop_front();
  }

  void acknowledge() {
    require(outgoing_.acknowledge({.acknowledged = incoming_.received(), .limit = incoming_.limit()}));
  }

  void read(std::size_t most) {
    Bytes bytes(most);
    bytes.resize(incoming_.read(bytes));
    for (const std::byte byte : bytes) require(byte == byte_at(read_++));
  }

  void hang_up() {
    rails_ = {};
    outgoing_.rewind();
  }

  Protection protection_;
  ChunkPool pool_;
  std::size_t unacknowledged_ = 0;
  SendQueue outgoing_{pool_, unacknowledged_};
  ReceiveQueue incoming_{pool_};
  std::array<std::unique_ptr<Rail>, 2> rails_;
  std::uint64_t connections_ = 0;
  std::uint64_t written_ = 0;
  std::uint64_t read_ = 0;
};

void hear_a_false_peer(std::span<const std::byte> bytes) {
  ChunkPool pool;
  std::size_t unacknowledged = 0;
  SendQueue outgoing(pool, unacknowledged);
  ReceiveQueue incoming(pool);
  RecordReader reader({Protection::clear, {}}, pool);
  bool is_heard = true;
  feed(reader, bytes, [&](Chunk chunk) {
    outgoing.append(chunk.payload(), {});
    is_heard = is_heard && outgoing.acknowledge(chunk.header()) && incoming.add(std::move(chunk));
    std::array<std::byte, 5> few;
    incoming.read(few);
    require(incoming.received() <= std::min(incoming.limit(), bytes.size()) && unacknowledged <= kWindow);
  });
}

}  // namespace
}  // namespace tessera::tcp

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tessera::tcp;
  hear_a_false_peer(std::as_bytes(std::span(data, size)));
  FuzzedDataProvider script(data, size);
  Transfer transfer(script.ConsumeBool() ? Protection::aes_256_gcm : Protection::chacha20_poly1305);
  while (script.remaining_bytes() > 0) transfer.step(script);
  transfer.finish();
  return 0;
}
