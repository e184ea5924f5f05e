#pragma once

#include <span>

#include "plugins/transport-tcp/connect/rails.hpp"

namespace tessera::tcp {

// Bytes to and from one peer, in order and exactly once. It may be written before it is connected. No call blocks or
// raises an event, so the progress thread can make them too.
class Stream {
 public:
  Stream(Context& context, Contact contact)
      : context_(context), rails_(context, std::move(contact), [this](Connection made) { adopt(std::move(made)); }) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  Rails& rails() { return rails_; }
  const Rails& rails() const { return rails_; }
  // The peer is lost, and all that it had sent has been read.
  bool has_failed() const { return !rails_.failure().empty() && !has_unread(); }

  // Both take what they can, and return how much that was.
  virtual std::size_t write(std::span<const std::byte> first, std::span<const std::byte> second) = 0;
  virtual std::size_t read(std::span<std::byte> room) = 0;
  // One read from each socket, ahead of `read`. Returns whether anything came.
  virtual bool read_ahead() { return false; }
  // If so, `read` gives something although no socket is ready.
  virtual bool has_unread() const { return false; }
  // If not, what was written waits for room in a socket.
  virtual bool is_flushed() const = 0;

  // Goes on connecting and sending. Returns whether it has sent anything.
  virtual bool advance() = 0;
  // If so, `advance` is due soon, even while the rank computes.
  virtual bool is_unsettled() const = 0;
  // The longest pause between calls of `tick`, if it needs any. That returns whether there is news for the link.
  virtual std::optional<Time> tick_period() const { return std::nullopt; }
  virtual bool tick(Time /*now*/) { return false; }

  // Which of its sockets' states make the token ready. Unflushed bytes always ask for room.
  virtual void watch(bool for_input, bool for_room) = 0;
  // The socket that carries the stream's bytes as they are, if there is one and nothing is queued before it.
  virtual Handle bare_socket() const { return kNoHandle; }
  // See Coalescer.
  virtual bool can_coalesce() const = 0;
  virtual void hold_until_acknowledged(bool holds) = 0;
  virtual void acknowledge_at_once() = 0;

  // A step towards closing, which discards all input. Returns true when nothing that was written would be lost.
  virtual bool continue_closing() = 0;

 protected:
  virtual void adopt(Connection connection) = 0;

  Context& context_;
  Rails rails_;
};

}  // namespace tessera::tcp
