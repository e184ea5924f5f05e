#include "plugins/transport-ofi/link.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <utility>

namespace tessera::ofi {
namespace {

constexpr int kMostPostedSends = 32;
// After so many small frames without a poll, the host holds the next ones back, and they share messages.
constexpr int kLongestBurst = 8;
constexpr std::size_t kLargestSmallFrame = 2048;
constexpr int kTicksBeforeProbe = 2;
constexpr std::chrono::milliseconds kLongestPause{100};
// A peer that has had all our frames loses nothing if it misses the goodbye, and may be dead.
constexpr std::chrono::seconds kTimeForFarewell{2};

}  // namespace

Link::Link(Context& context, tessera_process name, const Address& address)
    : context_(context), name_(name), token_(address.token), address_(context.fabric.insert(address.name)) {}

bool Link::has_room() const {
  if (state_ == State::closed) return !refused_since_;
  return is_open() && !refused_since_ && sent_ - acknowledged_ < context_.window && posted_sends_ < kMostPostedSends;
}

tessera_peer* Link::peer() {
  if (peer_ == nullptr) peer_ = context_.events.identify(context_.events.context, name_);
  return peer_;
}

void Link::make_busy() {
  if (!std::exchange(is_busy_, true)) context_.busy.push_back(this);
}

void Link::await_room() {
  owes_writable_ = true;
  make_busy();
}

void* Link::reserve(std::size_t size) {
  std::byte* const room = has_room() ? append(RecordKind::frame, size) : nullptr;
  if (room == nullptr) await_room();
  return room;
}

// Within a poll small frames wait for its end, so that they can share a message.
tessera_send_result Link::commit(std::size_t size) {
  if (state_ == State::closed) {
    drop_queue();
    return TESSERA_SENT;
  }
  sent_ += cost_of(size);
  const bool is_small = size <= kLargestSmallFrame;
  if (context_.is_polling && is_small && is_connected_ && queue_.size() == 1) {
    make_busy();
    return TESSERA_SENT;
  }
  flush();
  burst_ = std::exchange(burst_poll_, context_.polls) == context_.polls && is_small ? burst_ + 1 : 1;
  if (is_open() && queue_.empty() && burst_ < kLongestBurst) return TESSERA_SENT;
  await_room();
  return TESSERA_PENDING;
}

tessera_transfer_status Link::start(const tessera_transfer& request, std::uint32_t access) {
  if (!is_open()) return TESSERA_DENIED;
  const tessera_transfer_status status = transfers_.add(request, access);
  flush();
  return status;
}

// Null if the link has failed instead.
std::byte* Link::append(RecordKind kind, std::size_t size) {
  const bool fits = !queue_.empty() && queue_.back()->size + record_bytes(size) <= context_.buffers.capacity();
  if (!fits && !begin_message()) return nullptr;
  Buffer& buffer = *queue_.back();
  std::byte* const start = buffer.data + buffer.size;
  buffer.size += record_bytes(size);
  new (buffer.data + buffer.size - sizeof(std::uint64_t)) std::uint64_t{0};  // The padding shows no other peer's data.
  new (start) RecordHeader{kind, static_cast<std::uint32_t>(size)};
  return start + sizeof(RecordHeader);
}

bool Link::begin_message() {
  if (!std::exchange(has_greeted_, true)) {
    const std::string& own_name = context_.address.name;
    std::byte* const room = append(RecordKind::hello, sizeof(Hello) + own_name.size());
    if (room == nullptr) return false;
    new (room) Hello{context_.self, context_.address.token, peers_session};
    std::memcpy(room + sizeof(Hello), own_name.data(), own_name.size());
  }
  try {
    Buffer& buffer = context_.buffers.take();
    buffer.size = sizeof(MessageHeader);
    buffer.link = this;
    queue_.push_back(&buffer);
    return true;
  } catch (const std::exception& failure) {
    fail(failure.what());
    return false;
  }
}

void Link::send_record(RecordKind kind) {
  if (append(kind, 0) != nullptr) flush();
}

void Link::send_credit() {
  if (is_open() && !is_leaving_ && (!queue_.empty() || begin_message())) make_busy();
}

// No event tells when a provider that has refused will accept, so the pauses grow with the wait.
void Link::flush() {
  std::int64_t error = 0;
  while (error == 0 && !queue_.empty()) {
    error = post(*queue_.front());
    if (error != 0) break;
    queue_.pop_front();
    refused_since_.reset();
  }
  if (error == 0 && transfers_.has_waiting() && is_open()) {
    error = transfers_.post(address_);
    was_refused_ = error != 0;
  }
  if (error != -FI_EAGAIN) {
    refused_since_.reset();
    if (error != 0) on_error(error);
    return;
  }
  const Clock::time_point now = Clock::now();
  if (!refused_since_) refused_since_ = now;
  next_attempt_ = now + std::min<Clock::duration>((now - *refused_since_) / 8, kLongestPause);
  make_busy();
}

// An injected message has no completion, so the last ones, whose leaving is waited for, are not injected.
std::int64_t Link::post(Buffer& buffer) {
  fid_ep* const endpoint = context_.fabric.endpoint();
  if (endpoint == nullptr) return -FI_EOPBADSTATE;
  new (buffer.data) MessageHeader{token_, session_, next_sequence_, consumed_};
  const bool injects = buffer.size <= context_.fabric.info().tx_attr->inject_size && is_open() && !is_leaving_;
  const iovec bytes{buffer.data, buffer.size};
  const fi_msg message{&bytes, &buffer.descriptor, 1, address_, static_cast<Operation*>(&buffer)};
  // The connection is closed after a reset, and would take with it what still lies in a socket's buffer.
  const std::uint64_t flags = FI_COMPLETION | (state_ == State::cut ? FI_TRANSMIT_COMPLETE : 0);
  const std::int64_t error =
      injects ? fi_inject(endpoint, buffer.data, buffer.size, address_) : fi_sendmsg(endpoint, &message, flags);
  was_refused_ = error != 0;
  if (error != 0) return error;
  injects ? context_.buffers.give_back(buffer) : void(++posted_sends_);
  ++next_sequence_;
  reported_ = consumed_;
  is_connected_ = true;
  return 0;
}

void Link::drop_queue() {
  for (Buffer* const buffer : queue_) context_.buffers.give_back(*buffer);
  queue_.clear();
  has_greeted_ = is_connected_;
  refused_since_.reset();
}

std::optional<Clock::time_point> Link::next_attempt() const {
  return refused_since_ ? std::optional(next_attempt_) : std::nullopt;
}

bool Link::serve() {
  is_busy_ = false;
  if (state_ > State::closed) return false;
  const bool may_post = !refused_since_ || Clock::now() >= next_attempt_;
  if (may_post) flush();
  const bool tells = context_.is_polling && owes_writable();
  if (tells) {
    owes_writable_ = false;
    burst_ = 0;
    context_.events.writable(peer());
    if (may_post && !is_failing()) flush();
  }
  if (refused_since_ || owes_writable()) make_busy();
  return tells;
}

void Link::on_sent(Buffer& buffer, int error) {
  --posted_sends_;
  context_.buffers.give_back(buffer);
  if (error != 0) on_error(error);
  if (owes_writable_) make_busy();
}

void Link::on_transfer(Transfer& transfer, int error) {
  transfers_.on_completion(transfer, error == 0);
  if (error != 0) return on_error(error);
  silent_ticks_ = 0;
  if (!is_open()) transfers_.deny_waiting();
  if (transfers_.has_waiting()) make_busy();
}

void Link::on_error(std::int64_t error) {
  if (state_ == State::closed) drop_queue();
  fail(
      fmt::format("the link over {} has broken ({}).\n  Has the process died? If not, check the ports and cables of "
                  "both nodes.",
                  context_.fabric.description(), context_.fabric.error_text(error)));
}

void Link::on_message(const MessageHeader& header, Bytes records) {
  if (!is_open()) return;
  if (header.sequence != due_sequence_) return keep_early(header, records);
  accept(header, records);
  while (!early_.empty()) {
    const auto next = early_.extract(due_sequence_);
    if (next.empty()) break;
    early_cost_ -= cost_of(next.mapped().second.size());
    accept(next.mapped().first, next.mapped().second);
  }
}

// If the missing message is lost, the peer's probe stays unanswered too.
void Link::keep_early(const MessageHeader& header, Bytes records) {
  early_cost_ += cost_of(records.size());
  const bool is_new = early_.try_emplace(header.sequence, header, std::vector(records.begin(), records.end())).second;
  if (!is_new || early_cost_ > std::size_t{4} * context_.window) fail("its messages are out of sequence");
}

void Link::accept(const MessageHeader& header, Bytes records) {
  ++due_sequence_;
  silent_ticks_ = 0;
  if (header.consumed - acknowledged_ > sent_ - acknowledged_) return fail("it has acknowledged more than was sent");
  acknowledged_ = header.consumed;
  if (owes_writable_) make_busy();
  while (!records.empty() && is_open()) {
    const std::optional<Record> record = take_record(records);
    record ? on_record(*record) : fail("it has sent a malformed message");
  }
}

void Link::on_record(const Record& record) {
  switch (record.kind) {
    case RecordKind::frame:
      return on_frame(record.payload);
    case RecordKind::hello:
      return;
    case RecordKind::probe:
      return send_credit();
    case RecordKind::goodbye:
    case RecordKind::farewell:
      return on_goodbye();
    case RecordKind::reset:
      return fail("it has dropped the link. Its own message says why.");
  }
  fail("it has sent a malformed message");
}

void Link::on_frame(Bytes frame) {
  if (is_leaving_) return;
  if (frame.empty() || received_ - consumed_ >= context_.window) return fail("it has sent a frame without credit");
  received_ += cost_of(frame.size());
  if (context_.is_polling && context_.saved.empty()) return deliver(frame);
  context_.saved.push_back({this, Event::Kind::frame, {frame.begin(), frame.end()}});
}

void Link::deliver(Bytes frame) {
  consumed_ += cost_of(frame.size());
  context_.events.deliver(peer(), frame.data(), frame.size());
  if (consumed_ - reported_ >= context_.window / 2) send_credit();
}

void Link::on_goodbye() {
  const bool has_said_it = is_leaving_ && queue_.empty();
  state_ = State::closed;
  drop_queue();
  transfers_.deny_waiting();
  context_.saved.push_back({this, Event::Kind::closed});
  if (!has_said_it) send_record(RecordKind::farewell);
  make_busy();
}

void Link::raise(const Event& event) {
  const tessera_transport_events& host = context_.events;
  switch (event.kind) {
    case Event::Kind::frame:
      return deliver(event.frame);
    case Event::Kind::completed:
      if (event.status == TESSERA_DONE || state_ <= State::closed)
        host.completed(peer(), event.transfer_id, event.status);
      return;
    case Event::Kind::closed:
      if (host.size > offsetof(tessera_transport_events, closed) && host.closed != nullptr) host.closed(peer());
      return;
    case Event::Kind::failed:
      return host.failed(peer(), failure_.c_str());
  }
}

// The manager ends a job whose rank dies, so only a process of another job is watched while nothing is under way.
bool Link::is_watched() const {
  const bool is_foreign = (name_ ^ context_.self) >> TESSERA_RANK_BITS != 0;
  return is_foreign || sent_ != acknowledged_ || !queue_.empty() || !early_.empty() || transfers_.has_waiting() ||
         transfers_.has_posted();
}

void Link::tick() {
  if (state_ == State::closed && refused_since_) {
    drop_queue();  // the farewell, to a process that is gone
    make_busy();
  }
  if (!is_open() || context_.link_timeout.count() == 0) return;
  silent_ticks_ = is_watched() ? silent_ticks_ + 1 : 0;
  if (silent_ticks_ == kTicksBeforeProbe && !is_leaving_) send_record(RecordKind::probe);
  if (silent_ticks_ < kTicksPerTimeout) return;
  fail(fmt::format(
      "it has not answered over {} for {} s.\n  {}", context_.fabric.description(), context_.link_timeout.count(),
      is_connected_ ? "It has died, or the fabric is down. If a debugger holds it, set ofi.link_timeout to 0."
                    : "It has died, or the fabric does not lead there. ofi.domain chooses the card."));
}

void Link::say_goodbye() {
  if (!is_open() || std::exchange(is_leaving_, true)) return;
  transfers_.deny_waiting();
  if (transfers_.has_posted()) return fail("the transport is closing");
  if (is_connected_ || peers_session != 0) return send_record(RecordKind::goodbye);
  drop_queue();
  state_ = State::closed;
}

bool Link::has_parted(Clock::duration waited) const {
  if (is_open()) return sent_ == acknowledged_ && waited > kTimeForFarewell;
  return state_ == State::cut || (queue_.empty() && posted_sends_ == 0) || waited > kTimeForFarewell;
}

void Link::fail(std::string reason) {
  if (!is_open()) return;
  state_ = State::failing;
  failure_ = std::move(reason);
  drop_queue();
  make_busy();
}

// One attempt. A peer that misses it notices the silence.
void Link::send_reset() {
  const bool is_due = state_ != State::closed && state_ != State::cut && is_connected_;
  state_ = State::cut;
  drop_queue();
  transfers_.deny_waiting();
  if (is_due) send_record(RecordKind::reset);
  drop_queue();
}

// rxm crashes if the address's last attempt to connect was rejected. Without a connection there is nothing to end.
void Link::remove_address() {
  const bool lacks_connection = was_refused_ && !has_posted_sends() && !has_posted_transfers();
  if (address_ == FI_ADDR_NOTAVAIL || lacks_connection) return;
  context_.fabric.remove(std::exchange(address_, FI_ADDR_NOTAVAIL));
}

}  // namespace tessera::ofi
