#pragma once

#include <array>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <memory>

#include "manager/io/event_loop.hpp"
#include "manager/io/handle.hpp"
#include "manager/protocol/frame.hpp"

namespace tessera::manager {

// Carries frames both ways, in order. One receive and one send may be under way at a time. Once it is closed, by
// either end or by a fault, both throw; what() says why. Noticing a silent peer is the stream's own business.
class FrameStream {
 public:
  virtual ~FrameStream() = default;

  virtual boost::asio::awaitable<Frame> receive() = 0;
  virtual boost::asio::awaitable<void> send(Frame frame) = 0;
  virtual void close() = 0;
};

// Over our ends of two pipes, such as an agent's stdout and stdin.
std::unique_ptr<FrameStream> frames_over_pipes(EventLoop& loop, Handle from, Handle to);

template <class Stream>
boost::asio::awaitable<Frame> read_frame(Stream& stream) {
  namespace asio = boost::asio;
  FrameHeader header;
  co_await asio::async_read(stream, asio::buffer(header.bytes), asio::use_awaitable);
  Frame frame{header.type(), std::string(header.body_size(), '\0')};
  if (!frame.body.empty()) co_await asio::async_read(stream, asio::buffer(frame.body), asio::use_awaitable);
  co_return frame;
}

template <class Stream>
boost::asio::awaitable<void> write_frame(Stream& stream, Frame frame) {
  namespace asio = boost::asio;
  const FrameHeader header = FrameHeader::of(frame);
  const std::array<asio::const_buffer, 2> buffers{asio::buffer(header.bytes), asio::buffer(frame.body)};
  co_await asio::async_write(stream, buffers, asio::use_awaitable);
}

}  // namespace tessera::manager
