// What the TCP transport reads from others: a peer's items, cut into pieces of any size, a Hello, and an address.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "plugins/transport-tcp/connect/address.hpp"
#include "plugins/transport-tcp/framing/reader.hpp"

namespace tessera::tcp {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

struct Transcript {
  std::size_t stream_size;
  std::string events;
  std::vector<char> body;

  static Transcript& of(tessera_peer* peer) { return *reinterpret_cast<Transcript*>(peer); }
};

// A body may claim any size, but no more than the stream's can arrive.
constexpr tessera_transport_events kEvents{
    .deliver =
        [](tessera_peer* from, const void* frame, std::size_t size) {
          require(reinterpret_cast<std::uintptr_t>(frame) % 8 == 0 && size > 0 && size <= kLargestFrame);
          Transcript::of(from).events.append("frame").append(static_cast<const char*>(frame), size);
        },
    .place = [](tessera_peer* from, const void* head, std::size_t head_size, std::size_t body_size) -> void* {
      Transcript& transcript = Transcript::of(from);
      require(head_size <= TESSERA_HEAD_MAX);
      transcript.events.append("head").append(static_cast<const char*>(head), head_size);
      transcript.body.assign(std::min(body_size, transcript.stream_size), 0);
      return transcript.body.data();
    },
    .placed =
        [](tessera_peer* from) {
          Transcript& transcript = Transcript::of(from);
          transcript.events.append("body").append(transcript.body.begin(), transcript.body.end());
        },
};

std::string events_in(std::string_view stream, std::size_t piece) {
  static BufferPool buffers;
  Transcript transcript{stream.size()};
  Reader reader(kEvents, buffers);
  Reader::Outcome outcome = Reader::Outcome::more;
  while (!stream.empty() && outcome == Reader::Outcome::more) {
    const std::span<std::byte> room = reader.room();
    require(!room.empty());
    const std::size_t count = std::min({room.size(), stream.size(), piece});
    std::memcpy(room.data(), stream.data(), count);
    stream.remove_prefix(count);
    outcome = reader.take(count, reinterpret_cast<tessera_peer*>(&transcript));
  }
  return transcript.events + std::to_string(static_cast<int>(outcome));
}

}  // namespace
}  // namespace tessera::tcp

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tessera::tcp;
  if (size < 2) return 0;
  const std::string_view input(reinterpret_cast<const char*>(data) + 2, size - 2);

  // Repeating the input lets a short one fill frames of every size, and the reader's whole buffer.
  std::string stream(input);
  const int doublings = data[1] < 8 ? data[1] : 0;
  for (int i = 0; i < doublings; ++i) stream += stream;
  require(events_in(stream, (std::size_t{data[0]} << doublings) + 1) == events_in(stream, stream.size()));

  Hello hello{};
  std::memcpy(&hello, input.data(), std::min(input.size(), sizeof hello));
  require(!hello.is_genuine(Key{1}, 1, Ip::loopback()));

  if (const auto address = Address::parse(Address{}.text() + std::string(input))) {
    require(address->text().size() <= TESSERA_ADDRESS_MAX && Address::parse(address->text()).has_value());
    require(candidates(*address, *address).front().empty() == address->endpoints.empty());
  }
  return 0;
}
