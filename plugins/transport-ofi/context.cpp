#include "plugins/transport-ofi/context.hpp"

#include <algorithm>
#include <utility>

#include "plugins/transport-ofi/format.hpp"

namespace tessera::ofi {
namespace {

constexpr std::int64_t kLongestTimeoutS = 1'000'000;
constexpr std::size_t kMessagesPerWindow = 16;
// Past this size rxm has a protocol of its own, which needs both processes' attention.
constexpr std::size_t kCardMessageBytes = 16 << 10;
// In a socket, the answer to a probe waits behind such a piece.
constexpr std::size_t kSocketPieceBytes = 16 << 20;

}  // namespace

Context::Context(plugin::Host host, const tessera_transport_setup& setup)
    : host(host),
      self(setup.self),
      events(*setup.events),
      link_timeout(std::min(host.number("ofi.link_timeout"), kLongestTimeoutS)),
      fabric(host),
      address(Address::of(fabric)),
      buffers(fabric, drives_a_card(fabric.info()) ? kCardMessageBytes : kSocketMessageBytes),
      window(static_cast<std::uint32_t>(kMessagesPerWindow * buffers.capacity())),
      largest_piece(std::min(fabric.info().ep_attr->max_msg_size,
                             drives_a_card(fabric.info()) ? std::size_t{1} << 30 : kSocketPieceBytes)) {}

std::size_t Context::largest_frame() const { return buffers.capacity() - sizeof(MessageHeader) - sizeof(RecordHeader); }

void Context::report_failed_registration(const std::string& reason) {
  host.log(std::exchange(has_warned, true) ? TESSERA_LOG_DEBUG : TESSERA_LOG_WARNING,
           "data is copied, which is slower than RDMA, because " + reason);
}

}  // namespace tessera::ofi
