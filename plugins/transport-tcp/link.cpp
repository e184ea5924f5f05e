#include "link.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace tessera::tcp {

tessera_send_result Link::commit(std::size_t size) { return push(Header::of(RecordKind::frame, size), nullptr); }

tessera_send_result Link::send(const void* head, std::size_t head_size, const void* body, std::size_t body_size) {
  if (!has_room()) return TESSERA_FULL;
  std::copy_n(static_cast<const std::byte*>(head), head_size, writer_.prepare());
  return push(Header::of(RecordKind::parcel, body_size, head_size), body);
}

bool Link::has_room() {
  if (state_ != State::open && state_ != State::peer_closed) owes_writable_ = true;
  return !owes_writable_;
}

tessera_send_result Link::push(Header header, const void* body) {
  const bool is_in_burst = peer_takes_bursts_ && !surplus_.is_open() && is_flowing() && burst_.count(station_.polls);
  writer_.hold(header.in_burst(is_in_burst), body);
  if (state_ == State::open) [[likely]] {
    flush();
    if (is_in_burst && burst_.hold(main_.handle())) station_.bursting.push_back(this);
  } else {
    writer_.drop();
  }
  if (writer_.is_empty()) return TESSERA_SENT;
  owes_writable_ = true;
  update_watches();
  return TESSERA_PENDING;
}

// A failed write decides nothing: reading will show whether the peer said goodbye first.
void Link::flush() {
  if (!last_write_.has_ended) last_write_ = writer_.write_to(output());
  if (writes_surplus() && writer_.is_empty()) surplus_ = {};
}

void Link::end_burst() {
  if (main_.is_open()) burst_.release(main_.handle());
}

bool Link::acknowledge_burst(bool must) {
  const Clock::time_point now = Clock::now();
  if (!must && !acknowledger_.is_due(now)) return false;
  if (main_.is_open()) acknowledger_.acknowledge(main_.handle(), now);
  return true;
}

void Link::set_always_pulled(bool is) {
  if (std::exchange(is_always_pulled_, is) != is) update_watches();
}

void Link::offer_room() {
  if (!owes_writable_ || !writer_.is_empty() || (state_ != State::open && state_ != State::peer_closed)) return;
  owes_writable_ = false;
  station_.events.writable(peer());
}

tessera_peer* Link::peer() {
  if (peer_ == nullptr) peer_ = station_.events.identify(station_.events.context, name_);
  return peer_;
}

void Link::call(const Card& card, const std::vector<Ip>& own_addresses) {
  peer_key_ = card.key;
  peer_place_ = card.node;
  peer_takes_bursts_ = card.takes_bursts;
  if (state_ == State::failed) throw std::runtime_error("its connection has broken");
  if (state_ != State::unconnected) return;
  dial_ = std::make_unique<Dial>(station_, name_, card.key, card.node, card.candidates(own_addresses), this);
  try {
    advance_dial();
  } catch (const std::runtime_error&) {
    end(State::unconnected);
    throw;
  }
}

void Link::advance_dial() {
  std::optional<Dial::Connection> connection = dial_->advance();
  if (!connection) return;
  dial_ = nullptr;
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
  if (state_ == State::peer_closed || state_ == State::failed) return;

  if (is_lower() && (main_.is_open() || (dial_ && dial_->has_said_hello()))) {
    surplus_ = std::move(socket);
  } else {
    send_greeting(socket.handle(), Welcome::make(station_.key, hello, main_.is_open()));
    if (!writer_.is_empty()) surplus_ = std::move(main_);
    main_ = std::move(socket);
    dial_ = nullptr;
    state_ = State::open;
    hearing_ = Hearing::records;
  }
  update_watches();
}

void Link::serve() {
  if (state_ == State::open && !writer_.is_empty()) flush();
  pull();
  try {
    if (dial_) advance_dial();
  } catch (const std::runtime_error& failure) {
    fail(failure.what());
  }
  update_watches();
  offer_room();
}

bool Link::pull() {
  if (reads_surplus()) return read_records(surplus_);
  if (state_ != State::open || hearing_ == Hearing::surplus_first) return false;
  return hearing_ == Hearing::records ? read_records(main_) : read_welcome();
}

bool Link::read_welcome() {
  const Transfer transfer = welcome_.read_from(main_.handle());
  if (transfer.has_ended) {
    fail_while("during the handshake", transfer);
  } else if (welcome_.is_whole() && !welcome_.get().is_genuine(peer_key_, hello_)) {
    fail("another program answers at " + peer_place_);
  } else if (welcome_.is_whole()) {
    accept_welcome();
  }
  return transfer.has_ended || transfer.bytes > 0;
}

void Link::accept_welcome() {
  const bool is_surplus_ahead = has_peer_called_ ? surplus_.is_open() : welcome_.get().follows_own_call != 0;
  hearing_ = is_surplus_ahead ? Hearing::surplus_first : Hearing::records;
}

bool Link::read_records(const Socket& socket) {
  const Transfer transfer = receive(socket.handle(), reader_.room());
  const Reader::Outcome outcome = reader_.take(transfer.bytes, peer());
  if (outcome == Reader::Outcome::goodbye) {
    end(State::peer_closed);
    offer_room();
  } else if (outcome == Reader::Outcome::malformed) {
    fail("it sent data that is not of this protocol");
  } else if (transfer.has_ended && &socket == &surplus_ && transfer.error == 0 && reader_.is_between_records()) {
    surplus_ = {};
    if (hearing_ == Hearing::surplus_first) hearing_ = Hearing::records;
  } else if (transfer.has_ended) {
    fail_while("while in use", transfer);
  } else if (transfer.bytes > 0 && reader_.is_in_burst() && acknowledger_.owe() && !acknowledge_burst(false)) {
    station_.unacknowledged.push_back(this);
  }
  return transfer.has_ended || transfer.bytes > 0;
}

void Link::update_watches() {
  const bool is_blocked = !writer_.is_empty() && !last_write_.has_ended;
  const bool reads_main = !is_always_pulled_ && !reads_surplus() && hearing_ != Hearing::surplus_first;
  main_.watch({.reading = reads_main, .writing = is_blocked && !writes_surplus()}, this);
  surplus_.watch({.reading = reads_surplus(), .writing = is_blocked && writes_surplus()}, this);
}

void Link::check_liveness() {
  if (state_ != State::open || !is_unanswered(output(), station_.link_timeout_s)) return;
  fail((peer_place_.empty() ? "its node" : peer_place_) + " has acknowledged nothing for " +
       std::to_string(station_.link_timeout_s) + " s (tcp.link_timeout).\n  Is the node down, or cut off?");
}

// Closing a socket with unread bytes resets the connection, and the system then drops what it has yet to send.
bool Link::part() {
  if (state_ != State::open) return true;
  end_burst();
  std::unique_ptr<Buffer> waste = station_.buffers.take();
  Transfer unread = receive(main_.handle(), waste->bytes);
  while (unread.bytes == waste->bytes.size()) unread = receive(main_.handle(), waste->bytes);
  station_.buffers.give_back(std::move(waste));

  if (!writer_.is_empty()) flush();
  if (writer_.is_empty() && !std::exchange(has_said_goodbye_, true)) {
    writer_.prepare();
    writer_.hold(Header::of(RecordKind::goodbye));
    flush();
  }
  if (unread.has_ended || last_write_.has_ended) return true;
  if (station_.link_timeout_s > 0 && is_unanswered(output(), station_.link_timeout_s)) return true;
  // The goodbye's own acknowledgement may be delayed, and is not worth the wait.
  return writer_.is_empty() && unacknowledged_bytes(main_.handle()) <= sizeof(Header);
}

void Link::end(State state) {
  state_ = state;
  dial_ = nullptr;
  main_ = {};
  surplus_ = {};
  writer_.drop();
}

void Link::fail(const std::string& reason) {
  end(State::failed);
  station_.events.failed(peer(), reason.c_str());
}

void Link::fail_while(const std::string& step, const Transfer& transfer) {
  // The system reports an error only once, and a write may have been the one to hear it.
  const Transfer& cause = transfer.error == 0 && last_write_.has_ended ? last_write_ : transfer;
  fail("the connection" + (peer_place_.empty() ? "" : " to " + peer_place_) + " broke " + step + ": " + cause.reason());
}

}  // namespace tessera::tcp
