#include "plugins/transport-tcp/link.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "plugins/transport-tcp/streams/local_stream.hpp"
#include "plugins/transport-tcp/streams/remote_stream.hpp"

namespace tessera::tcp {

Link::Link(Context& context, LinkContext& shared, tessera_process name, Protection protection)
    : context_(context),
      shared_(shared),
      name_(name),
      reader_(shared.events, shared.buffers),
      writer_(shared.buffers, shared.zero_copy) {
  const Contact contact{.name = name, .token = this, .protection = protection};
  if (protection == Protection::local) {
    stream_ = std::make_unique<LocalStream>(context, contact);
  } else {
    stream_ = std::make_unique<RemoteStream>(context, contact);
  }
}

void Link::call(const Address& peer) {
  if (state_ == State::failed) throw std::runtime_error("its connection has broken");
  if (state_ == State::closed) return;
  peer_allows_coalescing_ = peer.allows_coalescing;
  Rails& rails = stream_->rails();
  const bool is_local = rails.contact().protection == Protection::local && !peer.endpoints.empty();
  rails.call(peer, is_local ? Candidates{{peer.endpoints.front()}} : candidates(context_.own_address, peer));
}

tessera_send_result Link::commit(std::size_t size) {
  const ProgressThread::Lock lock(context_.progress_thread);
  return push(Header::of(ItemKind::frame, size), nullptr);
}

tessera_send_result Link::send(const void* head, std::size_t head_size, const void* body, std::size_t body_size) {
  if (!has_room()) return TESSERA_FULL;
  const ProgressThread::Lock lock(context_.progress_thread);
  std::copy_n(static_cast<const std::byte*>(head), head_size, writer_.prepare());
  if (should_send_zero_copy(body_size)) {
    end_coalescing();  // Nagle's algorithm would hold back the end of the body.
    writer_.splice_next_body();
    awaits_receipt_ = true;
  }
  return push(Header::of(awaits_receipt_ ? ItemKind::zero_copy_body : ItemKind::body, body_size, head_size), body);
}

// An eager send must not wait for its receiver.
bool Link::should_send_zero_copy(std::size_t body_size) {
  return body_size > context_.options.eager_bytes && stream_ && stream_->bare_socket() != kNoHandle &&
         shared_.zero_copy.pays(stream_->bare_socket(), round_trip_, body_size);
}

// The writer may be busy with a receipt, of which the host knows nothing.
bool Link::has_room() {
  if (state_ == State::failed || !writer_.is_empty()) owes_writable_ = true;
  return !owes_writable_;
}

bool Link::holds_nothing_back() const {
  return writer_.is_empty() && !awaits_receipt_ && (!stream_ || stream_->is_flushed());
}

tessera_send_result Link::push(Header header, const void* body) {
  const bool is_coalesced = stream_ && peer_allows_coalescing_ && !awaits_receipt_ && stream_->can_coalesce() &&
                            coalescer_.count(shared_.polls);
  writer_.hold(header.coalesced(is_coalesced), body);
  if (stream_) [[likely]] {
    writer_.write_to(*stream_);
    if (is_coalesced && coalescer_.hold(*stream_)) shared_.coalescing.push_back(this);
  } else {
    writer_.drop();
  }
  if (holds_nothing_back()) return TESSERA_SENT;
  owes_writable_ = true;
  update_watches();
  return TESSERA_PENDING;
}

void Link::write_bare(ItemKind kind) {
  end_coalescing();
  writer_.prepare();
  writer_.hold(Header::of(kind));
  writer_.write_to(*stream_);
}

void Link::continue_writing() {
  if (reader_.take_receipt_request()) owes_receipt_ = true;
  if (reader_.take_receipt()) awaits_receipt_ = false;
  if (stream_ && !writer_.is_empty()) writer_.write_to(*stream_);
  if (stream_ && owes_receipt_ && writer_.is_empty()) {
    owes_receipt_ = false;
    write_bare(ItemKind::receipt);
  }
  update_watches();
  if (!owes_writable_ || state_ == State::failed || !holds_nothing_back()) return;
  owes_writable_ = false;
  shared_.events.writable(peer());
}

void Link::end_coalescing() {
  if (stream_) coalescer_.release(*stream_);
}

bool Link::acknowledge_coalesced(bool must) {
  const auto now = PromptAcknowledger::Clock::now();
  if (!must && !acknowledger_.is_due(now)) return false;
  if (stream_) acknowledger_.acknowledge(*stream_, now);
  return true;
}

void Link::set_always_pulled(bool is) {
  if (std::exchange(is_always_pulled_, is) != is) update_watches();
}

tessera_peer* Link::peer() {
  if (peer_ == nullptr) peer_ = shared_.events.identify(shared_.events.context, name_);
  return peer_;
}

void Link::serve() {
  if (stream_) stream_->advance();
  if (!pull()) continue_writing();
}

bool Link::pull() {
  if (!stream_) return false;
  bool has_news = stream_->read_ahead();
  do {
    has_news = read_items() || has_news;
  } while (stream_ && stream_->has_unread());
  if (stream_ && stream_->has_failed()) {
    fail(stream_->rails().failure());
    return true;
  }
  if (has_news) continue_writing();
  return has_news;
}

bool Link::read_items() {
  const std::size_t count = stream_->read(reader_.room());
  const Reader::Outcome outcome = reader_.take(count, count > 0 ? peer() : nullptr);
  if (outcome == Reader::Outcome::goodbye) {
    on_goodbye();
  } else if (outcome == Reader::Outcome::malformed) {
    fail("it sent data that is not of this protocol");
  } else if (outcome == Reader::Outcome::no_memory) {
    fail("there is no memory for its message");
  } else if (count > 0 && reader_.is_coalesced() && acknowledger_.owe() && !acknowledge_coalesced(false)) {
    shared_.unacknowledged.push_back(this);
  }
  return count > 0;
}

void Link::update_watches() {
  if (stream_) stream_->watch(!is_always_pulled_, !writer_.is_empty());
}

bool Link::continue_closing() {
  if (!stream_) return true;
  if (!writer_.is_empty()) writer_.write_to(*stream_);
  if (writer_.is_empty() && !std::exchange(has_said_goodbye_, true)) write_bare(ItemKind::goodbye);
  const bool has_arrived = stream_->continue_closing() && writer_.is_empty() && has_said_goodbye_;
  if (!has_arrived && stream_->rails().failure().empty()) return false;
  end(State::closed);
  return true;
}

void Link::end(State state) {
  // The host takes its memory back now, so the system must not go on sending from it.
  if (std::exchange(awaits_receipt_, false)) reset_on_close(stream_->bare_socket());
  state_ = state;
  stream_ = nullptr;
  writer_.drop();
}

// The reason is a copy, since it may be the stream's own.
void Link::fail(std::string reason) {
  end(State::failed);
  shared_.events.failed(peer(), reason.c_str());
}

void Link::on_goodbye() {
  end(State::closed);
  continue_writing();
  if (context_.is_foreign(name_) && shared_.events.closed != nullptr) shared_.events.closed(peer());
}

}  // namespace tessera::tcp
