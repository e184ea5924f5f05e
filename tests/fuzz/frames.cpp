// What an engine reads from a peer: frames, heads and bodies of any contents, while it has sends and receives under
// way.
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <list>
#include <span>
#include <vector>

#include "mpi/engine/engine.hpp"
#include "mpi/engine/protocol/dispatch.hpp"
#include "mpi/engine/protocol/receive.hpp"
#include "mpi/engine/protocol/send.hpp"

namespace tessera::mpi {
namespace {

constexpr std::size_t kLargestBuffer = 6000;

// Past its end it gives zeroes.
class Input {
 public:
  Input(const std::uint8_t* data, std::size_t size) : left_(data, size) {}

  bool is_empty() const { return left_.empty(); }
  std::uint32_t number(int bytes) {
    std::uint32_t number = 0;
    for (; bytes > 0 && !left_.empty(); --bytes, left_ = left_.subspan(1)) number = number << 8 | left_.front();
    return number;
  }
  std::uint32_t up_to(std::size_t most) { return static_cast<std::uint32_t>(number(most < 256 ? 1 : 2) % (most + 1)); }
  bool flag() { return up_to(1) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[up_to(choices.size() - 1)];
  }

 private:
  std::span<const std::uint8_t> left_;
};

// The other end of the engine's one link. It reads or writes all the memory that it is given.
struct Wire {
  static Wire& of(void* link) { return *static_cast<Wire*>(link); }

  tessera_transfer_status start(const tessera_transfer& transfer, bool is_get) {
    const auto status = input.pick({TESSERA_DONE, TESSERA_STARTED, TESSERA_DENIED});
    if (status == TESSERA_STARTED) started.push_back(transfer);
    is_get ? void(std::memset(transfer.local, 1, transfer.size)) : read(transfer.local, transfer.size);
    return status;
  }
  void read(const void* data, std::size_t size) {
    frame.assign(static_cast<const char*>(data), static_cast<const char*>(data) + size);
  }

  Input& input;
  std::vector<char> frame;
  std::vector<tessera_transfer> started;
  int registrations = 0;
  bool has_room = true;
};

Wire* only_wire = nullptr;

const tessera_transport kTransport{
    .plugin = {.size = sizeof(tessera_transport), .name = "wire"},
    .open = [](const tessera_host*, const tessera_transport_setup*,
               tessera_error*) { return reinterpret_cast<tessera_endpoint*>(only_wire); },
    .close = [](tessera_endpoint*) {},
    .reaches = [](tessera_endpoint*, const char*) { return 1; },
    .connect =
        [](tessera_endpoint* wire, tessera_process, const char*, tessera_link_limits* limits, tessera_error*) {
          *limits = {.frame = TESSERA_FRAME_MIN, .eager = 5000, .capabilities = Wire::of(wire).input.up_to(3U)};
          return reinterpret_cast<tessera_link*>(wire);
        },
    .reserve = [](tessera_link* link, std::size_t size) -> void* {
      Wire& wire = Wire::of(link);
      if (size > TESSERA_FRAME_MIN) std::abort();
      wire.frame = std::vector<char>(size);
      return wire.has_room ? wire.frame.data() : nullptr;
    },
    .commit = [](tessera_link*, std::size_t) { return TESSERA_SENT; },
    .poll = [](tessera_endpoint*) { return 0; },
    .send =
        [](tessera_link* link, const void*, std::size_t, const void* body, std::size_t size) {
          Wire::of(link).read(body, size);
          return Wire::of(link).has_room ? TESSERA_SENT : TESSERA_PENDING;
        },
    .disconnect = [](tessera_endpoint* wire, tessera_process) { Wire::of(wire).started.clear(); },
    .register_memory =
        [](tessera_endpoint* wire, void*, std::size_t, std::uint32_t, tessera_key*, tessera_error*) {
          ++Wire::of(wire).registrations;
          return reinterpret_cast<tessera_memory*>(wire);
        },
    .deregister_memory = [](tessera_endpoint* wire, tessera_memory*) { --Wire::of(wire).registrations; },
    .get = [](tessera_link* link, const tessera_transfer* transfer) { return Wire::of(link).start(*transfer, true); },
    .put = [](tessera_link* link, const tessera_transfer* transfer) { return Wire::of(link).start(*transfer, false); },
};

// Every second byte.
struct Strided final : Layout {
  Strided() : Layout(1) {}
  void pack(const std::byte* base, std::size_t offset, std::byte* packed, std::size_t bytes) const override {
    for (std::size_t at = 0; at < bytes; ++at) packed[at] = base[2 * (offset + at)];
  }
  void unpack(std::byte* base, std::size_t offset, const std::byte* packed, std::size_t bytes) const override {
    for (std::size_t at = 0; at < bytes; ++at) base[2 * (offset + at)] = packed[at];
  }
};

class Run final : AddressBook, Membership {
 public:
  Run(const std::uint8_t* data, std::size_t size) : input_(data, size) {
    only_wire = &wire_;
    engine_.make_current();
    const EngineOptions options{input_.pick<std::int64_t>({0, 4000, 1 << 20})};
    engine_.start({.id = 1, .size = 2, .node_of_rank = {0, 1}}, options, *this, *this);
    engine_.open_transport(kTransport.plugin, nullptr);
  }

  void play() {
    Peer& peer = peer_named(job().name_of(1));
    while (!input_.is_empty()) {
      step(peer);
      progress().run_ready_work();
      // Memory goes as soon as its operation is complete, so that a later use of it is seen.
      operations_.remove_if([](const Operation& operation) { return operation.request->is_complete(); });
    }
    engine_.stop();
    for (const Operation& operation : operations_) {
      if (!operation.request->is_complete()) std::abort();
    }
    if (wire_.registrations != 0) std::abort();
  }

 private:
  struct Operation {
    std::vector<std::byte> memory;
    Ref<Request> request;
  };

  std::string address_of(ProcessName /*name*/) override { return "wire:there"; }
  bool depends_on(const Envelope& pattern, ProcessName /*process*/) override { return pattern.source != 0; }
  std::vector<ProcessName> on_loss(ProcessName /*lost*/, const std::string& /*complaint*/) override { return {}; }

  void step(Peer& peer) {
    switch (input_.up_to(7)) {
      case 0: {
        const Buffer target = add_buffer();
        operations_.back().request = new Receive(some_pattern(), target);
        return;
      }
      case 1: {
        const Buffer data = add_buffer();
        operations_.back().request =
            new Send(peer, {}, data, input_.flag() ? SendMode::standard : SendMode::synchronous);
        return;
      }
      case 2:
        if (!operations_.empty()) operations_.back().request->cancel();
        return;
      case 3:
        wire_.has_room = !wire_.has_room;
        if (wire_.has_room) peer.link.on_writable();
        return;
      case 4:
        return end_transfer(peer);
      case 5:
        return deliver_with_body(peer);
      default: {
        const std::vector<std::byte> frame = some_frame(input_.flag() ? kLargestBuffer : 100);
        return on_frame(opaque(peer), frame.data(), frame.size());
      }
    }
  }

  Buffer add_buffer() {
    const std::size_t bytes = input_.up_to(kLargestBuffer);
    const Ref<Strided> layout = input_.flag() ? layout_ : nullptr;
    return {operations_.emplace_back(Operation{std::vector<std::byte>(layout ? 2 * bytes : bytes)}).memory.data(),
            bytes, layout.get()};
  }

  Envelope some_pattern() { return {{}, input_.pick({0, 1, kAnySource}), input_.pick({0, 1, kAnyTag})}; }

  // Its first words are small numbers, the ids of early requests, or anything.
  std::vector<std::byte> some_frame(std::size_t largest) {
    std::vector<std::byte> frame(1 + input_.up_to(largest - 1));
    for (std::size_t at = 0; at + 4 <= std::min(frame.size(), sizeof(RtsFrame)); at += 4) {
      const auto small = input_.number(1);
      const std::uint32_t word = small < 200 ? small % 12U : input_.number(small < 240 ? 2 : 4);
      std::memcpy(&frame[at], &word, 4);
    }
    return frame;
  }

  void deliver_with_body(Peer& peer) {
    const std::vector<std::byte> head = some_frame(TESSERA_HEAD_MAX);
    std::uint64_t size = input_.up_to(kLargestBuffer);
    if (head.size() >= sizeof(HeadFrame) && input_.flag())
      std::memcpy(&size, &head[offsetof(HeadFrame, bytes)], sizeof size);
    size %= 2 * kLargestBuffer;
    void* const place = on_head(opaque(peer), head.data(), head.size(), size);
    if (size > 0) std::memset(place, 1, size);
    on_body(opaque(peer));
  }

  void end_transfer(Peer& peer) {
    if (wire_.started.empty()) return;
    const tessera_transfer transfer = wire_.started.back();
    wire_.started.pop_back();
    wire_.read(transfer.local, transfer.size);
    on_completed(opaque(peer), transfer.id, input_.flag() ? TESSERA_DONE : TESSERA_DENIED);
  }

  Input input_;
  Wire wire_{input_};
  Engine engine_{operating_system()};
  Ref<Strided> layout_ = make_ref<Strided>();
  std::list<Operation> operations_;
};

}  // namespace
}  // namespace tessera::mpi

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tessera::mpi::Run(data, size).play();
  return 0;
}
