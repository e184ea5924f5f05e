#include "party.hpp"

#include <gtest/gtest.h>

#include <stdexcept>
#include <thread>
#include <utility>

namespace tessera::conformance {
namespace {

constexpr std::uint32_t kLocalRanks = 4;

tessera_process next_name() {
  static tessera_process last = 0x7e55e7a00000000;
  return ++last;
}

// The compiler cannot drop these stores, although the memory is freed next.
void* (*const volatile explicit_overwrite)(void*, int, std::size_t) = std::memset;

bool is_aligned(const void* place) { return reinterpret_cast<std::uintptr_t>(place) % 8 == 0; }

}  // namespace

std::string pattern(std::size_t size, std::uint64_t seed) {
  std::string bytes((size + 7) / 8 * 8, '\0');
  char* place = bytes.data();
  for (std::size_t at = 0; at < size; at += 8) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    const std::uint64_t word = seed ^ seed >> 32;
    std::memcpy(place + at, &word, 8);
  }
  bytes.resize(size);
  return bytes;
}

tessera_process foreign_name() {
  static tessera_process last_job = 0xf0;
  return ++last_job << TESSERA_RANK_BITS;
}

Party::Party(const Texts& settings, Texts facts, tessera_process own_name)
    : host_(settings, std::move(facts)), name_(own_name != 0 ? own_name : next_name()) {
  events_ = {
      .size = sizeof events_,
      .context = this,
      .identify =
          [](void* party, tessera_process name) {
            auto* peer = reinterpret_cast<tessera_peer*>(&static_cast<Party*>(party)->peer(name));
            event_for(peer);
            return peer;
          },
      .deliver =
          [](tessera_peer* from, const void* frame, std::size_t size) {
            EXPECT_TRUE(is_aligned(frame)) << "a delivered frame is misaligned";
            EXPECT_FALSE(event_for(from).arriving) << "a frame overtook a body";
            EXPECT_FALSE(event_for(from).has_closed) << "a frame came after `closed`";
            receive(event_for(from), {std::string(static_cast<const char*>(frame), size)});
          },
      .place = [](tessera_peer* from, const void* head, std::size_t head_size, std::size_t body_size) -> void* {
        std::optional<Message>& arriving = event_for(from).arriving;
        EXPECT_FALSE(arriving) << "a head overtook a body";
        if (!event_for(from).owner->has_memory) return nullptr;
        arriving = Message{std::string(static_cast<const char*>(head), head_size), std::string(body_size, '\0')};
        return arriving->body->data();
      },
      .placed =
          [](tessera_peer* from) { receive(event_for(from), std::exchange(event_for(from).arriving, {}).value()); },
      .writable =
          [](tessera_peer* opaque) {
            Peer& to = event_for(opaque);
            to.has_room = true;
            take_back_body(to);
            to.owner->flush(to);
          },
      .failed = [](tessera_peer* peer, const char* reason) { event_for(peer).failures.emplace_back(reason); },
      .completed =
          [](tessera_peer* peer, std::uint64_t id, tessera_transfer_status status) {
            const auto transfer = event_for(peer).transfers.find(id);
            ASSERT_TRUE(transfer != event_for(peer).transfers.end()) << "`completed` names no transfer of that peer";
            EXPECT_EQ(transfer->second, TESSERA_STARTED) << "`completed` names a transfer that has ended already";
            EXPECT_NE(status, TESSERA_STARTED);
            transfer->second = status;
          },
      .closed =
          [](tessera_peer* peer) {
            EXPECT_FALSE(std::exchange(event_for(peer).has_closed, true)) << "`closed` came twice";
          },
  };
  const tessera_transport_setup setup{sizeof setup, name_, kLocalRanks, 0, &events_};
  tessera_error error{};
  endpoint_ = calls.open(host_.table(), &setup, &error);
  if (endpoint_ == nullptr) throw std::runtime_error(error.message);
  address_ = calls.address(endpoint_);
}

void Party::close() {
  if (endpoint_ != nullptr) calls.close(std::exchange(endpoint_, nullptr));
}

Party::Peer& Party::peer(tessera_process name) { return peers_.try_emplace(name, Peer{this}).first->second; }

Party::Peer& Party::event_for(tessera_peer* peer) {
  Peer& record = *reinterpret_cast<Peer*>(peer);
  EXPECT_TRUE(record.owner->is_polling_) << "an event was raised outside poll";
  EXPECT_FALSE(record.is_disconnected) << "a peer's record was used after its disconnect";
  return record;
}

void Party::receive(Peer& from, Message message) {
  from.received.push_back(std::move(message));
  if (from.owner->on_message) from.owner->on_message(from);
}

Party::Peer& Party::connect(tessera_process name, const std::string& address) {
  Peer& to = peer(name);
  if (to.link != nullptr) return to;
  if (calls.reaches(endpoint_, address.c_str()) == 0) throw std::runtime_error("it does not reach " + address);
  tessera_error error{};
  to.link = calls.connect(endpoint_, name, address.c_str(), &to.limits, &error);
  if (to.link == nullptr) throw std::runtime_error(error.message);
  return to;
}

Party::Peer& Party::disconnect(tessera_process name) {
  peer(name);
  calls.disconnect(endpoint_, name);
  Peer& gone = disconnected_.emplace_back(peers_.extract(name)).mapped();
  gone.is_disconnected = true;
  take_back_body(gone);
  return gone;
}

// A program reuses its buffer at once, which shows if the transport still reads it.
void Party::take_back_body(Peer& to) {
  if (to.pending && to.pending->body) explicit_overwrite(to.pending->body->data(), '!', to.pending->body->size());
  to.pending.reset();
}

void Party::post(Peer& to, Message message) {
  to.backlog.push_back(std::move(message));
  flush(to);
}

// A message is moved to `pending` before it is offered, because its body may be borrowed from then on.
void Party::flush(Peer& to) {
  while (to.has_room && !to.backlog.empty()) {
    to.pending = std::move(to.backlog.front());
    to.backlog.pop_front();
    const tessera_send_result result = offer(to, *to.pending);
    to.has_room = result == TESSERA_SENT;
    if (result == TESSERA_FULL) to.backlog.push_front(*std::exchange(to.pending, {}));
    if (result != TESSERA_PENDING) take_back_body(to);
  }
}

tessera_send_result Party::offer(Peer& to, const Message& message) {
  if (message.body) {
    const std::string passing_head(message.head.begin(), message.head.end());
    return calls.send(to.link, passing_head.data(), passing_head.size(), message.body->data(), message.body->size());
  }
  void* room = calls.reserve(to.link, message.head.size());
  if (room == nullptr) return TESSERA_FULL;
  EXPECT_TRUE(is_aligned(room)) << "reserved room is misaligned";
  std::memcpy(room, message.head.data(), message.head.size());
  const tessera_send_result result = calls.commit(to.link, message.head.size());
  EXPECT_NE(result, TESSERA_FULL) << "a commit was refused";
  return result;
}

bool Party::poll() {
  is_polling_ = true;
  const bool found = calls.poll(endpoint_) != 0;
  is_polling_ = false;
  return found;
}

bool Party::sleep(std::chrono::milliseconds time, const std::function<void()>& meanwhile) {
  tessera_wait wait{-1, -1};
  const bool is_idle = calls.arm(endpoint_, &wait) != 0;
  if (meanwhile) meanwhile();
  if (wait.timeout_ms >= 0) time = std::min(time, std::chrono::milliseconds(wait.timeout_ms));
  const bool is_woken = !is_idle || becomes_ready(wait.handle, time);
  calls.disarm(endpoint_);
  return is_woken;
}

void Party::settle() {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (poll() || sleep(std::chrono::milliseconds(5))) {
    ASSERT_LT(std::chrono::steady_clock::now(), deadline) << "with nothing to do, the transport does not sleep";
  }
}

bool poll_until(const std::vector<Party*>& parties, const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    bool found = false;
    for (Party* party : parties) found = party->poll() || found;
    if (!found) std::this_thread::yield();
  }
  return true;
}

}  // namespace tessera::conformance
