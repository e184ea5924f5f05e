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

Task<Frame> Channel::read_frame() {
  try {
    FrameHeader header;
    co_await read_exactly(*stream_, header.as_chars());
    if (header.type() < Frame::kFirstServiceType) throw ProtocolError("it is not smpd's protocol");
    if (header.body_size() > limit_ + Cipher::kOverhead) throw ProtocolError("a message is too large");
    Frame frame;
    frame.type = header.type();
    frame.body.resize(header.body_size());
    co_await read_exactly(*stream_, frame.body);
    co_return frame;
  } catch (const PeerError&) {
    require_open();
    throw;
  }
}

Task<std::uint8_t> Channel::peek() {
  peeked_ = co_await receive();
  co_return peeked_->type;
}

Task<Frame> Channel::receive() {
  Frame frame;
  if (peeked_) {
    frame = std::move(*peeked_);
    peeked_.reset();
    co_return frame;
  }
  do {
    frame = co_await read_frame();
    if (heartbeat_seconds_) expect_heartbeats(*heartbeat_seconds_);
  } while (heartbeat_seconds_ && frame.type == service::kHeartbeat);
  if (cipher_) frame = cipher_->open(service::body_of(frame, service::kSealed));
  if (frame.type == service::kRefused) throw Refusal(printable_lines(service::as<service::Refused>(frame).reason));
  co_return frame;
}

Task<> Channel::send(Frame frame) {
  if (cipher_) {
    frame.body = cipher_->seal(frame);
    frame.type = service::kSealed;
  }
  const std::string bytes = with_header(std::move(frame));
  try {
    co_await stream_->write(bytes);
  } catch (const PeerError&) {
    require_open();
    throw;
  }
}

Task<> Channel::start_encrypting(std::unique_ptr<Cipher> cipher) {
  Frame ours = service::framed(service::kHandshake);
  ours.body = cipher->header();
  co_await send(std::move(ours));
  const Frame theirs = co_await receive();
  cipher->accept_header(service::body_of(theirs, service::kHandshake));
  encrypt(std::move(cipher));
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

void Channel::expect_heartbeats(int seconds) {
  heartbeat_seconds_ = seconds;
  if (seconds > 0 && closed_because_.empty()) return await_heartbeat(seconds);
  clear_deadline();
}

// A second at a time, so that time for which this process was stopped does not count.
void Channel::await_heartbeat(int seconds) {
  if (seconds == 0) return close("has stopped sending heartbeats.");
  deadline_.start(1, [this, seconds] { await_heartbeat(seconds - 1); });
}

void Channel::abort() {
  stream_->abort();
  close();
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
