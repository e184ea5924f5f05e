#include "manager/protocol/link.hpp"

#include <boost/asio/io_context.hpp>
#include <deque>

#include "manager/io/native_asio.hpp"
#include "manager/io/task.hpp"
#include "manager/protocol/frame_stream.hpp"

namespace tessera::manager {
namespace {

namespace asio = boost::asio;

class PipeFrames final : public FrameStream {
 public:
  PipeFrames(const asio::any_io_executor& executor, Handle from, Handle to)
      : from_(adopt<NativeStream>(executor, std::move(from))), to_(adopt<NativeStream>(executor, std::move(to))) {}

  Task<Frame> receive() override {
    try {
      co_return co_await read_frame(from_);
    } catch (const boost::system::system_error&) {
      throw std::runtime_error("the process at the other end has gone");
    }
  }

  Task<> send(Frame frame) override { return write_frame(to_, std::move(frame)); }

  void close() override {
    from_.close();
    to_.close();
  }

 private:
  NativeStream from_;
  NativeStream to_;
};

}  // namespace

std::unique_ptr<FrameStream> frames_over_pipes(EventLoop& loop, Handle from, Handle to) {
  return std::make_unique<PipeFrames>(loop.context().get_executor(), std::move(from), std::move(to));
}

struct Link::State {
  EventLoop& loop;
  std::unique_ptr<FrameStream> stream;
  std::function<void(Frame)> received;
  std::function<void(const std::string&)> lost;
  std::deque<Frame> queue;
  bool sending = false;
  bool open = true;

  static Task<> receive_all(std::shared_ptr<State> self) {
    std::string reason;
    while (self->open) {
      Frame frame;
      try {
        frame = co_await self->stream->receive();
      } catch (const std::exception& error) {
        reason = error.what();
        break;
      }
      try {
        if (self->open) self->received(std::move(frame));
      } catch (const ProtocolError& error) {
        reason = error.what();
        break;
      }
    }
    if (!std::exchange(self->open, false)) co_return;
    self->stream->close();
    self->lost(reason);
  }

  static Task<> send_all(std::shared_ptr<State> self) {
    try {
      for (; !self->queue.empty(); self->queue.pop_front()) co_await self->stream->send(std::move(self->queue.front()));
    } catch (const std::exception&) {
      // The receiving side reports it, after the frames that the peer sent before it went.
      self->queue.clear();
    }
    self->sending = false;
  }
};

Link::Link(EventLoop& loop, std::unique_ptr<FrameStream> stream) : state_(new State{loop, std::move(stream)}) {}

Link::Link(EventLoop& loop, Handle from, Handle to)
    : Link(loop, frames_over_pipes(loop, std::move(from), std::move(to))) {}

Link::~Link() {
  if (std::exchange(state_->open, false)) state_->stream->close();
}

void Link::listen(std::function<void(Frame)> received, std::function<void(const std::string&)> lost) {
  state_->received = std::move(received);
  state_->lost = std::move(lost);
  spawn(state_->loop, State::receive_all(state_));
}

void Link::send(Frame frame) {
  FrameHeader::of(frame);  // an oversized frame is the sender's error, and not a fault of the link
  if (!state_->open) return;
  state_->queue.push_back(std::move(frame));
  if (!std::exchange(state_->sending, true)) spawn(state_->loop, State::send_all(state_));
}

}  // namespace tessera::manager
