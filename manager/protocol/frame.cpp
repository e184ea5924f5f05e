#include "manager/protocol/frame.hpp"

#include <fmt/format.h>

namespace tessera::manager {
namespace {

std::size_t within_limit(std::size_t size) {
  if (size > Frame::kMaxBody) {
    throw ProtocolError(fmt::format("a message of {} bytes is over the limit of {}", size, Frame::kMaxBody));
  }
  return size;
}

}  // namespace

FrameHeader FrameHeader::of(const Frame& frame) {
  const std::size_t size = within_limit(frame.body.size());
  const auto byte = [size](int index) { return static_cast<std::uint8_t>(size >> (8 * index)); };
  return {{byte(0), byte(1), byte(2), frame.type}};
}

std::size_t FrameHeader::body_size() const {
  return within_limit(std::size_t{bytes[0]} | std::size_t{bytes[1]} << 8 | std::size_t{bytes[2]} << 16);
}

std::string with_header(Frame frame) {
  const FrameHeader header = FrameHeader::of(frame);
  frame.body.insert(frame.body.begin(), header.bytes.begin(), header.bytes.end());
  return std::move(frame.body);
}

}  // namespace tessera::manager
