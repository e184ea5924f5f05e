#include "plugins/transport-tcp/streams/remote_stream.hpp"

#include <algorithm>
#include <tuple>

namespace tessera::tcp {
namespace {

// With less news than this, the acknowledgement waits for a record that goes the other way, or for the next tick.
constexpr std::size_t kAnswerStep = kWindow / 8;
constexpr std::chrono::milliseconds kLongestTick{1000};
// While several rails could take over from each other.
constexpr std::chrono::milliseconds kRailTick{100};

}  // namespace

// The peer may be waiting for the acknowledgement of its goodbye.
RemoteStream::~RemoteStream() {
  for (RecordChannel& channel : channels_) channel.owes_answer = told_received_ != incoming_.received();
  send_answers();
}

void RemoteStream::adopt(Connection connection) {
  const auto is_replaced = [&](const RecordChannel& channel) { return channel.rail == connection.rail; };
  const auto replaced = std::ranges::find_if(channels_, is_replaced);
  if (replaced != channels_.end()) {
    if (is_relied_on(*replaced)) rewind();
    channels_.erase(replaced);
  }
  channels_.emplace_back(std::move(connection), context_.chunks);
  if (outgoing_.is_empty()) rails_.note_progress();
  connected_at_ = last_tick_ = context_.clock.now();
  stalled_since_.reset();
  is_catching_up_ = true;
  has_asked_ = false;
  // The prompt acknowledgement ends the outage.
  wants_answer_ = !outgoing_.is_empty();
  send_chunks();
}

void RemoteStream::drop(Channels::iterator channel, const Rails::Loss& loss) {
  const std::size_t rail = channel->rail;
  reset_on_close(channel->socket.handle());  // The system would go on sending, and the peer would not hear of the end.
  if (is_relied_on(*channel)) rewind();
  channels_.erase(channel);
  has_asked_ = false;
  stalled_since_.reset();
  for (RecordChannel& other : channels_) other.owes_answer = true;
  rails_.call_again(rail, loss);
  rails_.advance();
}

void RemoteStream::rewind() {
  outgoing_.rewind();
  for (RecordChannel& channel : channels_) channel.relied_on_until = 0;
  is_catching_up_ = true;
  context_.progress_thread.hurry();
}

void RemoteStream::fail(std::string reason) {
  channels_.clear();
  rails_.give_up(std::move(reason));
}

std::size_t RemoteStream::write(std::span<const std::byte> first, std::span<const std::byte> second) {
  const std::size_t offered = first.size() + second.size();
  // Each chunk is on the wire while the next is sealed.
  while (channels_.empty() || !outgoing_.has_unsent()) {
    const std::size_t taken = outgoing_.append(first, second);
    if (taken == 0) break;
    const std::size_t of_first = std::min(taken, first.size());
    first = first.subspan(of_first);
    second = second.subspan(taken - of_first);
    send_chunks();
  }
  const std::size_t left = first.size() + second.size();
  if (left > 0 && outgoing_.is_over_budget()) ask_for_answer();
  return offered - left;
}

bool RemoteStream::is_flushed() const {
  const auto holds_back = [this](const RecordChannel& channel) { return !channel.has_room() && is_relied_on(channel); };
  return channels_.empty() || (!outgoing_.has_unsent() && std::ranges::none_of(channels_, holds_back));
}

bool RemoteStream::advance() {
  rails_.advance();
  bool has_sent = false;
  for (RecordChannel& channel : channels_) has_sent = channel.flush() || has_sent;
  has_sent = send_chunks() || has_sent;
  if (is_flushed()) is_catching_up_ = false;
  return has_sent;
}

bool RemoteStream::send_chunks() {
  bool has_sent = false;
  while (!channels_.empty() && outgoing_.has_unsent()) {
    Chunk& chunk = *outgoing_.next_unsent();
    RecordChannel& channel = quickest_channel(chunk.size());
    if (!channel.has_room()) break;
    const bool is_timed = channels_.size() > 1 && chunk.size() >= kSmallestTimed;
    send(channel, chunk, is_timed);
    channel.relied_on_until = chunk.header().position + chunk.size();
    if (is_timed) send_trials(chunk);
    outgoing_.mark_sent();
    has_sent = true;
  }
  send_answers();
  update_watches();
  return has_sent;
}

// The chunk counts twice, since a slow rail that is a little late holds up more than it has gained.
RecordChannel& RemoteStream::quickest_channel(std::size_t bytes) {
  if (channels_.size() == 1) return channels_.front();
  return *std::ranges::min_element(channels_, {}, [&](const RecordChannel& channel) {
    return std::tuple(channel.is_lagging, !channel.rate.is_measured(), channel.rate.seconds_for(2 * bytes));
  });
}

void RemoteStream::send_trials(Chunk& chunk) {
  for (RecordChannel& channel : channels_) {
    if (!channel.rate.is_idle() || !channel.has_room() || !channel.rate.needs_trial(context_.clock.now())) continue;
    channel.rate.start_trial();
    send(channel, chunk, true);
  }
}

void RemoteStream::send(RecordChannel& channel, Chunk& chunk, bool asks_answer) {
  told_received_ = incoming_.received();
  told_limit_ = incoming_.limit();
  channel.owes_answer = false;
  chunk.set_header({chunk.header().position, told_received_, told_limit_, channel.asked_bytes,
                    asks_answer ? RecordHeader::kAsksAnswer : 0});
  if (asks_answer) channel.rate.note_sent(sealed_size(chunk.size()), context_.clock.now());
  channel.send(chunk);
}

std::size_t RemoteStream::untold_bytes() const {
  return std::max(incoming_.received() - told_received_, incoming_.limit() - told_limit_);
}

// A question must follow the chunks that it is about, on every connection.
void RemoteStream::send_answers() {
  const bool asks = wants_answer_ && !channels_.empty() && is_flushed();
  if (asks) wants_answer_ = false;
  const bool is_due = asks || untold_bytes() >= kAnswerStep;
  for (RecordChannel& channel : channels_) {
    channel.owes_answer = channel.owes_answer || is_due;
    if (channel.has_room() && channel.owes_answer) send_bare(channel, asks);
  }
}

void RemoteStream::send_bare(RecordChannel& channel, bool asks_answer) {
  Chunk bare = context_.chunks.take(0);
  bare.set_header({});
  send(channel, bare, asks_answer);
}

void RemoteStream::ask_for_answer() {
  if (std::exchange(has_asked_, true)) return;
  wants_answer_ = true;
  send_chunks();
}

std::size_t RemoteStream::read(std::span<std::byte> room) {
  const std::size_t count = incoming_.read(room);
  if (untold_bytes() >= kAnswerStep) send_chunks();
  return count;
}

bool RemoteStream::read_ahead() {
  bool has_news = false;
  for (std::size_t rail = 0; rail < rails_.count(); ++rail) {
    const auto channel = std::ranges::find(channels_, rail, &RecordChannel::rail);
    if (channel != channels_.end()) has_news = read_from(channel) || has_news;
  }
  if (has_news) send_chunks();
  return has_news;
}

bool RemoteStream::read_from(Channels::iterator channel) {
  const IoResult result = receive(channel->socket.handle(), channel->reader.room());
  channel->reader.take(result.bytes);
  while (std::optional<Chunk> chunk = channel->reader.next()) {
    if (take(*channel, std::move(*chunk))) continue;
    fail("it sent data that is not of this protocol");
    return true;
  }
  if (channel->reader.has_met_forgery()) {
    const Rails::Loss loss{"a record was altered on its way"};
    if (!std::exchange(has_warned_of_forgery_, true)) {
      context_.host.log(TESSERA_LOG_WARNING,
                        "tcp: " + rails_.breakage(channel->rail, loss.reason) + ". It is dropped, and sent again.");
    }
    drop(channel, loss);
    return true;
  }
  // The system reports an error only once, and a write may have got it first.
  const IoResult& end = result.error == 0 && channel->last_write().has_ended ? channel->last_write() : result;
  if (result.bytes > 0 || !end.has_ended) return result.bytes > 0;
  const Silence silence = context_.options.silence();
  // An idle connection is silent between probes.
  const Time dead = time_silent(channel->socket.handle(), end.error, silence) - silence.first_probe;
  drop(channel, {end.reason(), std::max(dead, Time{}), end.error == 0});
  return true;
}

bool RemoteStream::take(RecordChannel& channel, Chunk chunk) {
  const RecordHeader header = chunk.header();
  const std::uint64_t before = outgoing_.acknowledged();
  if (!outgoing_.acknowledge(header)) return false;
  if (outgoing_.acknowledged() > before) {
    rails_.note_progress();
    stalled_since_.reset();
    asked_rails_at_.reset();
    has_asked_ = false;
  }
  if (channel.rate.is_news(header.asked_bytes)) channel.rate.note_arrived(header.asked_bytes, context_.clock.now());
  if (channel.rate.is_idle()) channel.is_lagging = false;
  if ((header.flags & RecordHeader::kAsksAnswer) != 0) {
    channel.asked_bytes += static_cast<std::uint32_t>(sealed_size(chunk.size()));
    channel.owes_answer = true;
  }
  return incoming_.add(std::move(chunk));
}

std::optional<Time> RemoteStream::tick_period() const {
  if (!rails_.failure().empty()) return std::nullopt;
  return channels_.size() > 1 ? kRailTick : kLongestTick;
}

// A new connection ticks more often, so that the peer of a short job does not wait a second to close. The window bounds
// the reading.
bool RemoteStream::tick(Time now) {
  const Time period = channels_.size() > 1 && !outgoing_.is_empty() ? kRailTick : kLongestTick;
  if (now - last_tick_ < std::min<Time>(period * 9 / 10, (last_tick_ - connected_at_) / 2)) return false;
  last_tick_ = now;
  bool has_news = false;
  for (std::size_t reads = 0; reads < kWindow / kLargestPayload && read_ahead(); ++reads) has_news = true;
  for (RecordChannel& channel : channels_) channel.owes_answer = channel.owes_answer || untold_bytes() > 0;
  check_for_stall();
  return advance() || has_news;
}

// The peer acknowledges within a tick, even while it computes. If it does not, something between us swallows the
// records while TCP looks well, or the peer is stopped. A new call tells which.
void RemoteStream::check_for_stall() {
  if (outgoing_.is_empty() || channels_.empty()) return;
  const Time now = context_.clock.now();
  const Time stalled = now - stalled_since_.value_or(now);
  stalled_since_ = now - stalled;
  if (channels_.size() > 1 && stalled >= kRailTick / 2) check_for_lag(now);
  if (stalled < 2 * context_.options.silence().limit) return;
  while (!channels_.empty() && rails_.failure().empty()) drop(channels_.begin(), {"nothing was acknowledged"});
}

// A peer that computes answers late on all rails alike, so only a rail that is silent while another answers is blamed.
void RemoteStream::check_for_lag(Time now) {
  if (!asked_rails_at_) {
    for (RecordChannel& channel : channels_) {
      if (channel.has_room()) send_bare(channel, true);
    }
    asked_rails_at_ = now;
    return;
  }
  const auto has_answered = [](const RecordChannel& channel) { return channel.rate.is_idle() && channel.has_room(); };
  if (now - *asked_rails_at_ < kRailTick / 2 || std::ranges::none_of(channels_, has_answered)) return;
  asked_rails_at_.reset();
  bool must_resend = false;
  for (RecordChannel& channel : channels_) {
    if (has_answered(channel)) continue;
    channel.is_lagging = true;
    channel.rate.start_trial();
    must_resend = must_resend || is_relied_on(channel);
  }
  if (must_resend) rewind();
}

void RemoteStream::watch(bool for_input, bool /*for_room*/) {
  wants_input_ = for_input;
  update_watches();
}

// Room in the stream comes from room in a socket that is full, or from the peer's acknowledgement.
void RemoteStream::update_watches() {
  for (RecordChannel& channel : channels_) {
    channel.socket.watch({.reading = wants_input_, .writing = channel.is_blocked()}, rails_.contact().token);
  }
}

void RemoteStream::hold_until_acknowledged(bool holds) {
  for (const RecordChannel& channel : channels_) tcp::hold_until_acknowledged(channel.socket.handle(), holds);
}

void RemoteStream::acknowledge_at_once() {
  for (const RecordChannel& channel : channels_) tcp::acknowledge_at_once(channel.socket.handle());
}

bool RemoteStream::continue_closing() {
  rails_.expect_departure();
  do {
    incoming_.discard_unread();
  } while (read_ahead());
  if (!outgoing_.is_empty()) ask_for_answer();
  check_for_stall();
  advance();
  return outgoing_.is_empty();
}

}  // namespace tessera::tcp
