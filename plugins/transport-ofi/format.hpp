// What one endpoint sends to another: messages, each a header and any number of records.
//
//   hello -->                    first, and alone in its message
//   frames -->     <-- (empty)   any header returns credit
//   probe -->      <-- (empty)   after a silence
//   goodbye -->    <-- farewell  unless two goodbyes cross
//   reset -->                    the sender has dropped the link
#pragma once

#include <tessera/transport.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

namespace tessera::ofi {

using Bytes = std::span<const std::byte>;

struct MessageHeader {
  std::uint64_t token;     // the receiver's
  std::uint64_t session;   // names the sender's link; a link that is made anew has another
  std::uint32_t sequence;  // a provider may complete messages out of order, or lose some when it connects again
  std::uint32_t consumed;  // the cost of all frames that the sender has delivered to its host
};

enum class RecordKind : std::uint32_t { frame, hello, probe, goodbye, farewell, reset };

// The payload follows, padded to a multiple of 8 bytes.
struct RecordHeader {
  RecordKind kind;
  std::uint32_t size;
};

// The sender's name in libfabric follows.
struct Hello {
  tessera_process sender;
  std::uint64_t token;
  std::uint64_t answered_session;  // 0 unless the receiver has greeted first
};

struct Record {
  RecordKind kind;
  Bytes payload;
};

constexpr std::size_t record_bytes(std::size_t payload) { return sizeof(RecordHeader) + (payload + 7) / 8 * 8; }
// What it takes to keep a frame until the host polls.
constexpr std::uint32_t cost_of(std::size_t frame) { return static_cast<std::uint32_t>(frame) + 128; }

// Both take from the front of the bytes, and give nothing if those are too few.
template <class Start>
std::optional<Start> take(Bytes& bytes) {
  if (bytes.size() < sizeof(Start)) return std::nullopt;
  Start start;
  std::memcpy(&start, bytes.data(), sizeof start);
  bytes = bytes.subspan(sizeof start);
  return start;
}

inline std::optional<Record> take_record(Bytes& bytes) {
  const std::optional<RecordHeader> header = take<RecordHeader>(bytes);
  if (!header || record_bytes(header->size) - sizeof *header > bytes.size()) return std::nullopt;
  const Record record{header->kind, bytes.first(header->size)};
  bytes = bytes.subspan(record_bytes(header->size) - sizeof *header);
  return record;
}

}  // namespace tessera::ofi
