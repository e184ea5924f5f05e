#include "manager/cluster/channel.hpp"

#include <fmt/format.h>

#include "manager/cluster/messages.hpp"
#include "support/printable.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

// Further lines are indented, as advice is.
std::string printable_lines(std::string_view text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) line = printable(line);
  return join(lines, "\n  ");
}

}  // namespace

Task<> Channel::read_exactly(std::span<char> buffer) {
  try {
    while (!buffer.empty()) {
      const std::size_t count = co_await stream_->read_some(buffer);
      buffer = buffer.subspan(count);
    }
  } catch (const PeerError&) {
    require_open();
    throw;
  }
}

Task<Frame> Channel::receive() {
  FrameHeader header;
  const std::span<char> header_bytes(reinterpret_cast<char*>(header.bytes.data()), header.bytes.size());
  co_await read_exactly(header_bytes);
  if (header.type() < Frame::kFirstServiceType) throw ProtocolError("it is not smpd's protocol");
  if (header.body_size() > limit_ + Cipher::kOverhead) throw ProtocolError("a message is too large");
  Frame frame;
  frame.type = header.type();
  frame.body.resize(header.body_size());
  co_await read_exactly(frame.body);
  if (cipher_) frame = cipher_->open(service::body_of(frame, service::kSealed));
  if (frame.type == service::kRefused) throw Refusal(printable_lines(service::as<service::Refused>(frame).reason));
  co_return frame;
}

Task<> Channel::send(Frame frame) {
  if (cipher_) {
    frame.body = cipher_->seal(frame);
    frame.type = service::kSealed;
  }
  const FrameHeader header = FrameHeader::of(frame);
  frame.body.insert(frame.body.begin(), header.bytes.begin(), header.bytes.end());
  try {
    co_await stream_->write(frame.body);
  } catch (const PeerError&) {
    require_open();
    throw;
  }
}

Task<> Channel::refuse(std::string reason) {
  const service::Refused failure{std::move(reason)};
  try {
    co_await send(service::framed(failure));
  } catch (const PeerError&) {
    close();
  }
}

void Channel::set_deadline(int seconds, std::string_view step) {
  deadline_.start(seconds, [this, reason = fmt::format("did not answer within {} s, {}.", seconds, step)] {
    timed_out_ = true;
    close(reason);
  });
}

void Channel::close(std::string reason) {
  if (closed_because_.empty()) closed_because_ = std::move(reason);
  deadline_.cancel();
  stream_->close();
}

void Channel::require_open() const {
  if (!closed_because_.empty()) throw PeerError(closed_because_);
}

std::string fault_of(const std::exception& error) {
  if (dynamic_cast<const PeerError*>(&error) != nullptr) return error.what();
  const bool garbled = dynamic_cast<const ProtocolError*>(&error) != nullptr;
  std::string_view reason = error.what();
  if (reason.ends_with('.')) reason.remove_suffix(1);
  return fmt::format("{}: {}.", garbled ? "sent something that makes no sense" : "cannot be used", reason);
}

}  // namespace tessera::manager
