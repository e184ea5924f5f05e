#include "plugins/transport-tcp/link.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace tessera::tcp {

tessera_send_result Link::commit(std::size_t size) { return push(Header::of(RecordKind::frame, size), nullptr); }

tessera_send_result Link::send(const void* head, std::size_t head_size, const void* body, std::size_t body_size) {
  if (!has_room()) return TESSERA_FULL;
  std::copy_n(static_cast<const std::byte*>(head), head_size, writer_.prepare());
  if (should_send_zero_copy(body_size)) {
    end_coalescing();  // Nagle's algorithm would hold back the end of the body.
    writer_.splice_next_body();
    awaits_receipt_ = true;
  }
  return push(Header::of(awaits_receipt_ ? RecordKind::zero_copy_body : RecordKind::body, body_size, head_size), body);
}

// An eager send must not wait for its receiver.
bool Link::should_send_zero_copy(std::size_t body_size) {
  return body_size > context_.eager_bytes && is_flowing() && !surplus_.is_open() &&
         context_.zero_copy.pays(main_.handle(), round_trip_, body_size);
}

// The writer may be busy with a receipt, of which the host knows nothing.
bool Link::has_room() {
  if ((state_ != State::open && state_ != State::closed) || !writer_.is_empty()) owes_writable_ = true;
  return !owes_writable_;
}

tessera_send_result Link::push(Header header, const void* body) {
  const bool is_coalesced = peer_allows_coalescing_ && !awaits_receipt_ && !surplus_.is_open() && is_flowing() &&
                            coalescer_.count(context_.polls);
  writer_.hold(header.coalesced(is_coalesced), body);
  if (state_ == State::open) [[likely]] {
    flush();
    if (is_coalesced && coalescer_.hold(main_.handle())) context_.coalescing.push_back(this);
  } else {
    writer_.drop();
  }
  if (writer_.is_empty() && !awaits_receipt_) return TESSERA_SENT;
  owes_writable_ = true;
  update_watches();
  return TESSERA_PENDING;
}

// A failed write decides nothing: reading will show whether the peer said goodbye first.
void Link::flush() {
  if (!last_write_.has_ended) last_write_ = writer_.write_to(output());
  if (writes_surplus() && writer_.is_empty()) surplus_ = {};
}

void Link::write_bare(RecordKind kind) {
  writer_.prepare();
  writer_.hold(Header::of(kind));
  flush();
}

void Link::exchange_receipts() {
  if (reader_.take_receipt_request()) owes_receipt_ = true;
  if (owes_receipt_ && state_ == State::open && writer_.is_empty()) {
    owes_receipt_ = false;
    end_coalescing();
    write_bare(RecordKind::receipt);
    update_watches();
  }
  if (reader_.take_receipt()) {
    awaits_receipt_ = false;
    offer_room();
  }
}

void Link::end_coalescing() {
  if (main_.is_open()) coalescer_.release(main_.handle());
}

bool Link::acknowledge_coalesced(bool must) {
  const Clock::time_point now = Clock::now();
  if (!must && !acknowledger_.is_due(now)) return false;
  if (main_.is_open()) acknowledger_.acknowledge(main_.handle(), now);
  return true;
}

void Link::set_always_pulled(bool is) {
  if (std::exchange(is_always_pulled_, is) != is) update_watches();
}

void Link::offer_room() {
  if (!owes_writable_ || awaits_receipt_ || !writer_.is_empty()) return;
  if (state_ != State::open && state_ != State::closed) return;
  owes_writable_ = false;
  context_.events.writable(peer());
}

tessera_peer* Link::peer() {
  if (peer_ == nullptr) peer_ = context_.events.identify(context_.events.context, name_);
  return peer_;
}

void Link::call(const Address& peer_address, const std::vector<Ip>& own_addresses) {
  peer_key_ = peer_address.key;
  peer_place_ = peer_address.node;
  peer_allows_coalescing_ = peer_address.allows_coalescing;
  if (state_ == State::failed) throw std::runtime_error("its connection has broken");
  if (state_ != State::unconnected) return;
  connector_ = std::make_unique<Connector>(context_, name_, peer_address.key, peer_address.node,
                                           peer_address.candidates(own_addresses), this);
  try {
    advance_connector();
  } catch (const std::runtime_error&) {
    // The peer may have called, sent its last frames and closed.
    end(State::unconnected);
    context_.admit_callers();
    if (state_ != State::open) throw;
  }
}

void Link::advance_connector() {
  std::optional<Connector::Connection> connection = connector_->advance();
  if (!connection) return;
  connector_ = nullptr;
  state_ = State::open;
  main_ = std::move(connection->socket);
  hello_ = connection->hello;
  welcome_ = connection->welcome;
  peer_place_ = describe(peer_place_, connection->endpoint);
  if (welcome_.is_whole()) accept_welcome();
  update_watches();
}

void Link::answer(Socket socket, const Hello& hello) {
  if (std::exchange(has_peer_called_, true) || is_flowing()) return;
  if (state_ == State::closed || state_ == State::failed) return;

  const bool keeps_own_call = is_lower() && (main_.is_open() || (connector_ && connector_->has_said_hello()));
  if (keeps_own_call || state_ == State::draining) {
    surplus_ = std::move(socket);
  } else {
    send_greeting(socket.handle(), Welcome::make(context_.key, hello, main_.is_open()));
    if (!writer_.is_empty()) surplus_ = std::move(main_);
    main_ = std::move(socket);
    connector_ = nullptr;
    state_ = State::open;
    awaited_ = Awaited::records;
  }
  update_watches();
}

void Link::serve() {
  if (state_ == State::open && !writer_.is_empty()) flush();
  pull();
  try {
    if (connector_) advance_connector();
  } catch (const std::runtime_error& failure) {
    fail_call(failure.what());
  }
  exchange_receipts();
  update_watches();
  offer_room();
}

bool Link::pull() {
  if (reads_surplus()) return read_records(surplus_);
  if (state_ != State::open || awaited_ == Awaited::surplus_first) return false;
  return awaited_ == Awaited::records ? read_records(main_) : read_welcome();
}

bool Link::read_welcome() {
  const IoResult result = welcome_.read_from(main_.handle());
  if (result.has_ended) {
    fail_call(breakage("during the handshake", result));
  } else if (welcome_.is_whole() && !welcome_.get().is_genuine(peer_key_, hello_)) {
    fail("another program answers at " + peer_place_);
  } else if (welcome_.is_whole()) {
    accept_welcome();
  }
  return result.has_ended || result.bytes > 0;
}

void Link::accept_welcome() {
  const bool is_surplus_ahead = has_peer_called_ ? surplus_.is_open() : welcome_.get().follows_own_call != 0;
  awaited_ = is_surplus_ahead ? Awaited::surplus_first : Awaited::records;
}

bool Link::read_records(const Socket& socket) {
  const IoResult result = receive(socket.handle(), reader_.room());
  const Reader::Outcome outcome = reader_.take(result.bytes, peer());
  if (outcome == Reader::Outcome::goodbye) {
    on_goodbye();
  } else if (outcome == Reader::Outcome::malformed) {
    fail("it sent data that is not of this protocol");
  } else if (outcome == Reader::Outcome::no_memory) {
    fail("there is no memory for its message");
  } else if (result.has_ended && &socket == &surplus_ && result.error == 0 && reader_.is_between_records()) {
    surplus_ = {};
    if (awaited_ == Awaited::surplus_first) awaited_ = Awaited::records;
  } else if (result.has_ended) {
    fail(breakage("while in use", result));
  } else if (result.bytes > 0) {
    exchange_receipts();
    if (reader_.is_coalesced() && acknowledger_.owe() && !acknowledge_coalesced(false)) {
      context_.unacknowledged.push_back(this);
    }
  }
  return result.has_ended || result.bytes > 0;
}

void Link::update_watches() {
  const bool is_blocked = !writer_.is_empty() && !last_write_.has_ended;
  const bool reads_main = !is_always_pulled_ && !reads_surplus() && awaited_ != Awaited::surplus_first;
  main_.watch({.reading = reads_main, .writing = is_blocked && !writes_surplus()}, this);
  surplus_.watch({.reading = reads_surplus(), .writing = is_blocked && writes_surplus()}, this);
}

void Link::check_liveness() {
  if (state_ != State::open || !is_unanswered(output(), context_.link_timeout_s)) return;
  fail((peer_place_.empty() ? "its node" : peer_place_) + " has acknowledged nothing for " +
       std::to_string(context_.link_timeout_s) + " s (tcp.link_timeout).\n  Is the node down, or cut off?");
}

bool Link::continue_closing() {
  if (connector_) connector_->say_goodbye();
  if (state_ == State::open && !has_nothing_to_lose()) return false;
  end(State::closed);
  return true;
}

// Closing a socket with unread bytes resets the connection, and the system then drops what it has yet to send.
bool Link::has_nothing_to_lose() {
  end_coalescing();
  std::unique_ptr<Buffer> waste = context_.buffers.take();
  IoResult unread = receive(main_.handle(), waste->bytes);
  while (unread.bytes == waste->bytes.size()) unread = receive(main_.handle(), waste->bytes);
  context_.buffers.give_back(std::move(waste));

  if (!writer_.is_empty()) flush();
  if (writer_.is_empty() && !std::exchange(has_said_goodbye_, true)) write_bare(RecordKind::goodbye);
  if (unread.has_ended || last_write_.has_ended) return true;
  if (context_.link_timeout_s > 0 && is_unanswered(output(), context_.link_timeout_s)) return true;
  // The goodbye's own acknowledgement may be delayed, and is not worth the wait.
  return writer_.is_empty() && unacknowledged_bytes(main_.handle()) <= sizeof(Header);
}

void Link::end(State state) {
  // The host takes its memory back now, so the system must not go on sending from it.
  if (std::exchange(awaits_receipt_, false)) reset_on_close(main_.handle());
  state_ = state;
  connector_ = nullptr;
  main_ = {};
  surplus_ = {};
  writer_.drop();
}

void Link::fail(const std::string& reason) {
  end(State::failed);
  context_.events.failed(peer(), reason.c_str());
}

// A peer that closes in good order refuses or resets a call that it has not taken up. If it has made a call of its own,
// that has reached this node by then, with its last frames and its goodbye.
void Link::fail_call(const std::string& reason) {
  state_ = State::draining;
  connector_ = nullptr;
  main_ = {};
  context_.admit_callers();
  while (surplus_.is_open() && read_records(surplus_)) {
  }
  if (state_ == State::draining) fail(reason);
}

void Link::on_goodbye() {
  end(State::closed);
  offer_room();
  const bool is_foreign = name_ >> TESSERA_RANK_BITS != context_.self >> TESSERA_RANK_BITS;
  if (is_foreign && context_.events.closed != nullptr) context_.events.closed(peer());
}

std::string Link::breakage(const std::string& step, const IoResult& result) const {
  // The system reports an error only once, and a write may have got it first.
  const IoResult& cause = result.error == 0 && last_write_.has_ended ? last_write_ : result;
  return "the connection" + (peer_place_.empty() ? "" : " to " + peer_place_) + " broke " + step + ": " +
         cause.reason();
}

}  // namespace tessera::tcp
