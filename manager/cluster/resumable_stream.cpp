#include "manager/cluster/resumable_stream.hpp"

#include <algorithm>
#include <utility>

#include "core/log/log.hpp"
#include "manager/os/system.hpp"

namespace tessera::manager {
namespace {

using Cause = ConnectionError::Cause;

// TCP's retransmissions back off for longer than an outage lasts, so a connection is replaced after this much silence.
constexpr int kStalledSeconds = 2;
// After the timeout, for a call to get through once the link is back.
constexpr int kLastCallSeconds = 3;
// A firewall may refuse our calls on behalf of a living peer, which then has this long to call us.
constexpr int kDoubtSeconds = 2;
constexpr int kCallSeconds = 2;
// Lets the leader, and the address that worked last, go first.
constexpr double kHeadStartSeconds = 0.1;
constexpr double kFirstCallPauseSeconds = 0.002;
constexpr double kLongestCallPauseSeconds = 0.25;
constexpr std::size_t kMostConnections = 4;
constexpr std::size_t kMostDestinations = 16;

std::exception_ptr ending_by(Cause cause) { return std::make_exception_ptr(ConnectionError(cause)); }

bool is_caused_by(const std::exception& fault, Cause cause) {
  const auto* error = dynamic_cast<const ConnectionError*>(&fault);
  return error != nullptr && error->cause() == cause;
}

}  // namespace

ResumableStream::ResumableStream(EventLoop& loop, StreamSecret secret, StreamRole role, const Peer& peer)
    : loop_(loop), secret_(std::move(secret)), role_(role), options_(peer.options), last_address_(peer.address) {
  if (!peer.address.empty()) destination_at(peer.address).is_proven = true;
  for (const std::string& address : peer.addresses) {
    if (destinations_.size() < kMostDestinations) destination_at(address);
  }
}

void ResumableStream::start(std::shared_ptr<Channel> channel) {
  const auto first = std::make_shared<Connection>(Connection{.channel = std::move(channel)});
  first->is_pipe = last_address_.empty();
  if (first->is_pipe) {
    pipe_ = first;
  } else {
    connections_.push_back(first);
  }
  carry(first);
  spawn(loop_, watch(shared_from_this()));
}

Task<std::size_t> ResumableStream::read_some(std::span<char> buffer) {
  const Self self = shared_from_this();
  const auto is_ready = [this] { return window_.has_input() || window_.is_closed() || has_ended(); };
  if (!is_ready()) co_await window_changed_.wait(is_ready);
  if (window_.is_closed()) throw ConnectionError(Cause::hung_up);
  if (!window_.has_input()) std::rethrow_exception(ending_);
  const std::size_t count = window_.read(buffer);
  const auto has_news = [this](const auto& connection) { return connection && window_.has_news(connection->cursor); };
  if (last_address_.empty() ? has_news(pipe_) : std::ranges::any_of(connections_, has_news)) window_changed_.notify();
  co_return count;
}

Task<> ResumableStream::write(std::string_view bytes) {
  const Self self = shared_from_this();
  const auto is_ready = [this] { return window_.has_room() || window_.is_closed() || has_ended(); };
  while (!bytes.empty()) {
    if (!is_ready()) co_await window_changed_.wait(is_ready);
    if (window_.is_closed()) throw ConnectionError(Cause::hung_up);
    if (has_ended()) std::rethrow_exception(ending_);
    bytes.remove_prefix(window_.write(bytes));
    window_changed_.notify();
  }
}

void ResumableStream::close() {
  window_.close();
  window_changed_.notify();
}

void ResumableStream::carry(const std::shared_ptr<Connection>& connection) {
  connection->channel->clear_deadline();
  connection->channel->expect_answers();
  spawn(loop_, receive_all(shared_from_this(), connection));
  spawn(loop_, send_all(shared_from_this(), connection));
}

// A message that was altered costs only its connection. One that is genuine and makes no sense ends the stream.
Task<> ResumableStream::receive_all(Self self, std::shared_ptr<Connection> connection) {
  for (bool is_first = true; connection->is_open; is_first = false) {
    Frame frame;
    try {
      frame = co_await connection->channel->receive();
    } catch (const std::exception& fault) {
      self->lose(*connection, fault);
    }
    if (!connection->is_open) break;
    try {
      self->window_.accept(service::as<service::Segment>(frame));
    } catch (const ProtocolError&) {
      self->end(std::current_exception());
    }
    connection->is_stalled = false;
    if (self->window_.peer_has_closed()) self->end(ending_by(Cause::hung_up));
    if (is_first && connection->is_pipe) self->start_calls();  // the peer now knows the stream
    self->window_changed_.notify();
  }
}

Task<> ResumableStream::send_all(Self self, std::shared_ptr<Connection> connection) {
  const auto is_retired = [&] { return !connection->is_open || (connection->is_pipe && !self->last_address_.empty()); };
  const auto is_ready = [&] { return is_retired() || self->window_.has_news(connection->cursor); };
  try {
    for (;;) {
      co_await self->window_changed_.wait(is_ready);
      if (is_retired()) break;
      const service::Segment segment = self->window_.next_segment(connection->cursor);
      co_await connection->channel->send(service::framed(segment));
    }
  } catch (const PeerError& fault) {
    // Otherwise the receiving side finds out, after what the peer sent before it went.
    if (is_caused_by(fault, Cause::cut_off)) self->lose(*connection, fault);
  }
}

// By a reset, since an orderly close tells the peer that this process has let the stream go.
void ResumableStream::drop(Connection& connection) {
  connection.is_open = false;
  connection.channel->abort();
  window_changed_.notify();
  connections_.remove_if([&connection](const auto& other) { return other.get() == &connection; });
}

// Within a handler of the fault.
void ResumableStream::lose(Connection& connection, const std::exception& fault) {
  if (!connection.is_open) return;
  drop(connection);
  if (last_address_.empty()) return end(std::current_exception());
  if (connection.is_pipe) return;
  if (connections_.empty()) {
    peer_hung_up_ = is_caused_by(fault, Cause::hung_up);
    if (peer_hung_up_ && connection.cursor.has_sent_end) return end(ending_by(Cause::hung_up));
    // There the system has done the waiting.
    if (kOnWindows && is_caused_by(fault, Cause::cut_off)) silent_seconds_ = options_.link_timeout;
  }
  start_calls();
}

bool ResumableStream::needs_connection() const {
  return !has_ended() && std::ranges::all_of(connections_, [](const auto& other) { return other->is_stalled; });
}

ResumableStream::Destination& ResumableStream::destination_at(const std::string& address) {
  const auto known = std::ranges::find(destinations_, address, &Destination::address);
  return known != destinations_.end() ? *known : destinations_.emplace_back(Destination{.address = address});
}

void ResumableStream::start_calls() {
  if (!needs_connection() || options_.port == 0) return;
  for (Destination& destination : destinations_) {
    if (!std::exchange(destination.is_being_called, true)) spawn(loop_, keep_calling(shared_from_this(), destination));
  }
}

Task<> ResumableStream::keep_calling(Self self, Destination& destination) {
  const auto is_over = [&self] { return !self->needs_connection(); };
  const bool is_first_choice = self->last_address_.empty() ? &destination == &self->destinations_.front()
                                                           : destination.address == self->last_address_;
  const bool goes_first = self->role_ == StreamRole::leader || self->peer_hung_up_;
  const double delay = (goes_first ? 0 : kHeadStartSeconds) + (is_first_choice ? 0 : kHeadStartSeconds);
  co_await self->connections_changed_.wait_for(delay, is_over);
  // Every node may have the same address, such as that of Docker's bridge.
  if (is_over() || destination.is_proven || is_foreign_address(self->loop_, destination.address)) {
    for (double pause = 0; !is_over();
         pause = std::clamp(2 * pause, kFirstCallPauseSeconds, kLongestCallPauseSeconds)) {
      const bool was_interrupted = co_await self->call(destination);
      // With the pipes still there, a way that does not work is not tried again.
      if (self->last_address_.empty() && !was_interrupted) break;
      co_await self->connections_changed_.wait_for(pause, is_over);
    }
  }
  destination.is_being_called = false;
}

// True if it failed by a reset.
Task<bool> ResumableStream::call(Destination& destination) {
  const auto refuse = [&](std::exception_ptr reason) {
    if (!destination.is_proven || !needs_connection()) return;
    destination.refusal = std::move(reason);
    if (peer_hung_up_) end(destination.refusal);
  };
  bool was_reset = false;
  try {
    const std::vector<std::string> addresses(1, destination.address);
    TcpConnection connection = co_await connect_to(loop_, addresses, options_, kCallSeconds);
    if (!needs_connection()) co_return false;
    // No deadline, since the peer may be stopped for any time.
    const auto channel = destination.call = std::make_shared<Channel>(loop_, std::move(connection.stream));
    destination.call_seconds = 0;
    co_await rekey_as_caller(*channel, secret_, role_);
    co_await prove_and_adopt(channel, destination.address);
  } catch (const Refusal&) {
    refuse(std::current_exception());
  } catch (const ProtocolError&) {
    destination.refusal = destination.is_proven ? std::current_exception() : nullptr;
  } catch (const PeerError& fault) {
    was_reset = is_caused_by(fault, Cause::reset);
    destination.refusal = nullptr;
    if (is_caused_by(fault, Cause::refused)) refuse(ending_by(Cause::hung_up));
  }
  if (destination.call) std::exchange(destination.call, nullptr)->abort();
  co_return was_reset;
}

Task<> ResumableStream::answer(std::shared_ptr<Channel> channel, std::string address, service::Resume request) {
  const Self self = shared_from_this();
  co_await rekey_as_answerer(*channel, secret_, role_, std::move(request));
  co_await prove_and_adopt(std::move(channel), std::move(address));
}

// The follower speaks last, so it has the new connection by the time that the leader closes the old one.
Task<> ResumableStream::prove_and_adopt(std::shared_ptr<Channel> channel, std::string address) {
  const service::Position ours{window_.received()};
  if (role_ == StreamRole::leader) co_await channel->send(service::framed(ours));
  const Frame theirs = co_await channel->receive();
  const StreamWindow::Cursor cursor = window_.cursor_at(service::as<service::Position>(theirs).received);
  if (role_ == StreamRole::follower) co_await channel->send(service::framed(ours));
  channel->require_open();
  if (has_ended()) co_return;

  log::debug("a stream goes on over a new connection with {}", address);
  destination_at(address).is_proven = true;
  last_address_ = std::move(address);
  silent_seconds_ = doubted_seconds_ = 0;
  peer_hung_up_ = false;
  for (Destination& destination : destinations_) {
    destination.refusal = nullptr;
    const std::shared_ptr<Channel> call = std::exchange(destination.call, nullptr);
    if (call && call != channel) call->abort();
  }
  const std::size_t kept = role_ == StreamRole::leader ? 0 : kMostConnections - 1;
  while (connections_.size() > kept) drop(*connections_.front());
  connections_.push_back(std::make_shared<Connection>(Connection{std::move(channel), cursor}));
  carry(connections_.back());
  // It ends the heartbeats. Our other end stays open, since srun kills its step if its output breaks.
  if (pipe_ && role_ == StreamRole::leader) pipe_->channel->stream().close_output();
  connections_changed_.notify();
}

// It counts its rounds and reads no clock, so time for which this process was stopped is not held against the peer.
Task<> ResumableStream::watch(Self self) {
  const auto is_over = [&self] { return self->has_ended(); };
  while (!co_await self->connections_changed_.wait_for(1, is_over)) {
    if (self->last_address_.empty()) continue;
    ++self->silent_seconds_;
    self->check_connections();
    self->check_calls();
    if (self->silent_seconds_ > self->options_.link_timeout + kLastCallSeconds) self->end(ending_by(Cause::cut_off));
    self->start_calls();
  }
}

void ResumableStream::check_connections() {
  for (const auto& connection : connections_) {
    const int silence = connection->channel->stream().measure_silence();
    silent_seconds_ = std::min(silent_seconds_, silence);
    connection->is_stalled = connection->is_stalled || silence >= kStalledSeconds;
  }
  // A stalled connection is kept while there is no other, since it may come back first.
  if (needs_connection()) return;
  for (const auto& connection : std::list(connections_)) {
    if (connection->is_stalled) drop(*connection);
  }
}

void ResumableStream::check_calls() {
  std::exception_ptr doubt = peer_hung_up_ ? ending_by(Cause::hung_up) : nullptr;
  bool is_only_busy = false;
  for (Destination& destination : destinations_) {
    if (destination.refusal) doubt = destination.refusal;
    if (!destination.call) continue;
    const int silence = destination.call->stream().measure_silence();
    if (silence >= kStalledSeconds) {
      destination.call->abort();
    } else if (destination.is_proven && destination.call_seconds++ > 0 && silence == 0) {
      is_only_busy = true;
    }
  }
  if (is_only_busy) silent_seconds_ = 0;
  doubted_seconds_ = doubt && connections_.empty() && !is_only_busy ? doubted_seconds_ + 1 : 0;
  if (doubted_seconds_ > kDoubtSeconds) end(doubt);
}

void ResumableStream::end(std::exception_ptr reason) {
  if (has_ended()) return;
  ending_ = std::move(reason);
  if (pipe_) connections_.push_back(std::exchange(pipe_, nullptr));
  for (const auto& connection : std::exchange(connections_, {})) {
    connection->is_open = false;
    connection->channel->close();
  }
  for (const Destination& destination : destinations_) {
    if (destination.call) destination.call->abort();
  }
  window_changed_.notify();
  connections_changed_.notify();
}

}  // namespace tessera::manager
