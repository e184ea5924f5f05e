#include "manager/cluster/tunnel.hpp"

#include <algorithm>

namespace tessera::manager {

Task<std::string> Tunnel::take(std::size_t size) {
  while (arrived_.size() < size) {
    const Frame piece = co_await node_.channel->receive();
    arrived_ += service::body_of(piece, service::kData);
  }
  std::string bytes = arrived_.substr(0, size);
  arrived_.erase(0, size);
  co_return bytes;
}

Task<Frame> Tunnel::receive() {
  try {
    FrameHeader header;
    const std::string header_bytes = co_await take(header.bytes.size());
    std::ranges::copy(header_bytes, header.bytes.begin());
    Frame frame;
    frame.type = header.type();
    frame.body = co_await take(header.body_size());
    co_return frame;
  } catch (const std::exception& fault) {
    throw std::runtime_error(node_.explain(fault));
  }
}

Task<> Tunnel::send(Frame frame) {
  if (frame.type >= Frame::kFirstServiceType) co_return co_await node_.channel->send(std::move(frame));
  const std::string bytes = with_header(std::move(frame));
  for (std::size_t sent = 0; sent < bytes.size(); sent += service::kMaxData) {
    Frame piece = service::framed(service::kData);
    piece.body = bytes.substr(sent, service::kMaxData);
    co_await node_.channel->send(std::move(piece));
  }
}

}  // namespace tessera::manager
