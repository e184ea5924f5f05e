#include "tests/simulator/network.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace tessera::simulator {
namespace {

constexpr std::size_t kPageBytes = 4096;

Network* joined_network = nullptr;

int rank_of(tessera_process name) { return mpi::rank_of(mpi::ProcessName{name}); }

}  // namespace

Network::Network(const Scenario& its_scenario)
    : scenario(its_scenario),
      random(~scenario.seed),
      endpoints(static_cast<std::size_t>(scenario.ranks)),
      table_(plugin::TransportAdapter<Endpoint>::table()) {
  if (!scenario.has_send) table_.send = nullptr;
  if (!scenario.shares_memory) table_.share = nullptr;
}

const tessera_plugin& Network::plugin() {
  joined_network = this;
  return table_.plugin;
}

void Network::kill(int rank, int witness) {
  Endpoint& dead = *endpoints[rank];
  dead.is_dead_ = true;
  dead.is_cut_.assign(endpoints.size(), true);
  for (Endpoint* const other : endpoints) {
    const bool has_link = other->links_.contains(rank) || dead.links_.contains(other->rank_);
    if (has_link || other->rank_ == witness) other->fail_later(rank);
  }
}

Endpoint::Endpoint(plugin::Host /*host*/, const tessera_transport_setup& setup)
    : network_(*joined_network),
      host_(*setup.events),
      first_name_(setup.self - static_cast<unsigned>(rank_of(setup.self))),
      rank_(rank_of(setup.self)),
      is_cut_(network_.endpoints.size()) {
  network_.endpoints[rank_] = this;
}

Endpoint::Link& Endpoint::connect(tessera_process name, std::string_view /*address*/, tessera_link_limits& limits) {
  const int peer = rank_of(name);
  if (peer == rank_ || links_.contains(peer)) network_.scenario.fail("a rank connected to itself, or twice to a peer");
  if (is_dead_ || (network_.endpoints[peer]->is_dead_ && network_.random.one_in(2)))
    throw std::runtime_error("it is dead");
  if (network_.endpoints[peer]->is_dead_) fail_later(peer);
  limits = network_.scenario.limits;
  return links_.try_emplace(peer, *this, peer).first->second;
}

void Endpoint::disconnect(tessera_process name) {
  if (!is_dead_ && !network_.endpoints[rank_of(name)]->is_dead_)
    network_.scenario.fail("a rank has dropped a living peer");
  is_cut_[rank_of(name)] = true;
}

bool Endpoint::poll() {
  if (is_armed_) network_.scenario.fail("a rank polled between arm and disarm");
  network_.before_poll();
  const bool has_work = next_due_ns() <= network_.now_ns;
  for (int left = 1 + network_.random.below(8); left > 0 && next_due_ns() <= network_.now_ns; --left) {
    const Event event = std::move(events_.extract(events_.begin()).mapped());
    network_.history = Random(network_.history + static_cast<std::uint64_t>(network_.now_ns * 64 + event.peer)).next();
    ++network_.events;
    if (!is_cut_[event.peer])
      event.raise(host_.identify(host_.context, first_name_ + static_cast<unsigned>(event.peer)));
  }
  return has_work;
}

bool Endpoint::arm(tessera_wait& /*wait*/) {
  is_armed_ = true;
  return next_due_ns() > network_.now_ns;
}

Endpoint::Memory& Endpoint::register_memory(void* data, std::size_t size, std::uint32_t access, tessera_key& key) {
  if (denies()) throw std::runtime_error("too much memory is locked");
  const std::uint64_t number = key.words[0] = ++registrations_;
  return registered_[number] = {static_cast<std::byte*>(data), size, access, number};
}

plugin::Region Endpoint::share(std::size_t size) {
  // calloc leaves the pages that are never used untouched.
  std::size_t room = size + kPageBytes;
  const std::shared_ptr<void> memory(std::calloc(room, 1), std::free);
  void* start = memory.get();
  network_.regions.emplace_back(memory, static_cast<std::byte*>(std::align(kPageBytes, size, start, room)));
  return {start, std::to_string(network_.regions.size() - 1)};
}

void* Endpoint::attach(std::string_view name, std::size_t /*size*/) {
  return network_.regions.at(std::stoul(std::string(name))).get();
}

void Endpoint::add_event(std::int64_t due_ns, int peer, std::function<void(tessera_peer*)> raise) {
  events_.emplace(due_ns, Event{peer, std::move(raise)});
  network_.on_event_added(rank_, due_ns);
}

void Endpoint::fail_later(int peer) {
  add_event(after_latency(), peer, [this, peer](tessera_peer* record) {
    is_cut_[peer] = true;
    host_.failed(record, "it has died");
  });
}

// Now and then far longer than usual.
std::int64_t Endpoint::after_latency() {
  const std::int64_t usual = network_.scenario.latency_ns;
  return network_.now_ns + 1 + network_.random.below(network_.random.one_in(50) ? 30 * usual : usual);
}

bool Endpoint::denies() { return network_.random.one_in(network_.scenario.denies_one_in); }

Endpoint& Endpoint::Link::receiver() const { return *from_.network_.endpoints[to_]; }

bool Endpoint::Link::has_room() {
  if (is_held_) from_.network_.scenario.fail("a rank wrote to a link that it knew to be full");
  is_held_ = bytes_under_way_ >= from_.network_.scenario.link_bytes;
  return !is_held_;
}

void Endpoint::Link::carry(std::size_t bytes, std::function<void(tessera_peer*)> arrive) {
  bytes_under_way_ += bytes;
  last_due_ns_ = std::max(last_due_ns_, from_.after_latency());
  receiver().add_event(last_due_ns_, from_.rank_, [this, bytes, arrive = std::move(arrive)](tessera_peer* sender) {
    arrive(sender);
    bytes_under_way_ -= bytes;
    if (bytes_under_way_ > 0 || !is_held_) return;
    from_.add_event(from_.after_latency(), to_, [this](tessera_peer* peer) {
      is_held_ = false;
      from_.host_.writable(peer);
    });
  });
}

tessera_send_result Endpoint::Link::hold_if(bool is_held) {
  is_held_ = is_held;
  return is_held ? TESSERA_PENDING : TESSERA_SENT;
}

void* Endpoint::Link::reserve(std::size_t size) {
  if (size == 0 || size > from_.network_.scenario.limits.frame)
    from_.network_.scenario.fail("a frame is of a wrong size");
  if (!has_room()) return nullptr;
  reserved_.resize((size + 7) / 8);
  return reserved_.data();
}

tessera_send_result Endpoint::Link::commit(std::size_t size) {
  carry(size, [this, size, frame = std::exchange(reserved_, {})](tessera_peer* sender) {
    receiver().host_.deliver(sender, frame.data(), size);
  });
  return hold_if(from_.network_.random.one_in(16));
}

// A borrowed body is read only when it arrives, so a sender that changes it too early is found out.
tessera_send_result Endpoint::Link::send(const void* head, std::size_t head_size, const void* body,
                                         std::size_t body_size) {
  if (!has_room()) return TESSERA_FULL;
  const bool is_borrowed = from_.network_.random.one_in(2);
  const auto place = std::make_shared<void*>();
  carry(head_size,
        [this, place, body_size, copy = std::string(static_cast<const char*>(head), head_size)](tessera_peer* sender) {
          *place = receiver().host_.place(sender, copy.data(), copy.size(), body_size);
        });
  std::string copy(static_cast<const char*>(body), is_borrowed ? 0 : body_size);
  carry(body_size, [this, place, body, body_size, is_borrowed, copy = std::move(copy)](tessera_peer* sender) {
    std::memcpy(*place, is_borrowed ? body : copy.data(), body_size);
    receiver().host_.placed(sender);
  });
  return hold_if(is_borrowed);
}

tessera_transfer_status Endpoint::Link::start(const tessera_transfer& transfer, std::uint32_t access) {
  if (!from_.network_.scenario.defers_transfers) return move(transfer, access);
  from_.add_event(from_.after_latency(), to_, [this, transfer, access](tessera_peer* peer) {
    if (!receiver().is_dead_) from_.host_.completed(peer, transfer.id, move(transfer, access));
  });
  return TESSERA_STARTED;
}

tessera_transfer_status Endpoint::Link::move(const tessera_transfer& transfer, std::uint32_t access) {
  if (from_.is_dead_ || receiver().is_dead_ || from_.denies()) return TESSERA_DENIED;
  const auto found = receiver().registered_.find(transfer.key.words[0]);
  if (found == receiver().registered_.end() || (found->second.access & access) == 0 ||
      transfer.offset + transfer.size > found->second.bytes) {
    from_.network_.scenario.fail("a get or a put has reached memory that is not registered for it");
  }
  std::byte* const remote = found->second.data + transfer.offset;
  access == TESSERA_ACCESS_GET ? std::memcpy(transfer.local, remote, transfer.size)
                               : std::memcpy(remote, transfer.local, transfer.size);
  return TESSERA_DONE;
}

}  // namespace tessera::simulator
