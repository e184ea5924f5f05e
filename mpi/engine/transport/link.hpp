#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "mpi/base/list.hpp"
#include "mpi/base/pool.hpp"
#include "mpi/engine/transport/registration.hpp"
#include "mpi/engine/transport/transports.hpp"

namespace tessera::mpi {

// Something in a link's backlog.
class Outgoing : public ListNode {
 public:
  // Called while this is first in the backlog and the link has room. Writes what it can, and leaves the backlog
  // when it has nothing more to write.
  virtual void advance() = 0;
  // The link has closed, and has taken this out of its backlog.
  virtual void drop() {}

 protected:
  ~Outgoing() = default;
};

// The way to one peer. What finds no room in the transport waits, in order, in the backlog.
class Link {
 public:
  void open(const LinkHandle& handle);
  // From now on it has no room, so it never calls its transport again.
  void close();

  bool is_open() const { return handle_.link != nullptr; }
  const Transport& transport() const { return *handle_.transport; }
  const tessera_link_limits& limits() const { return handle_.limits; }
  bool can(std::uint32_t capability) const { return (limits().capabilities & capability) != 0; }
  bool can_send_body() const { return transport().calls.send != nullptr; }

  // If so, it is open, and the backlog is empty or is being flushed. Nothing is written otherwise.
  bool has_room() const { return has_room_; }
  bool has_unsent_frames() const { return is_open() && !has_room_; }

  // Null if there is no room after all.
  std::byte* reserve(std::size_t size) {
    void* const frame = transport().calls.reserve(handle_.link, size);
    if (frame == nullptr) has_room_ = false;
    return static_cast<std::byte*>(frame);
  }
  void commit(std::size_t size) {
    ++frames_sent_;
    if (transport().calls.commit(handle_.link, size) != TESSERA_SENT) has_room_ = false;
  }
  // Both return false if there is no room after all. A body is borrowed until the link has room again.
  template <class Frame>
  bool write(const Frame& frame) {
    std::byte* const room = reserve(sizeof frame);
    if (room == nullptr) return false;
    new (room) Frame(frame);
    commit(sizeof frame);
    return true;
  }
  bool write_with_body(const void* head, std::size_t head_size, const std::byte* body, std::size_t body_size);

  // Writes now, or through the backlog.
  template <class Frame>
  void post(const Frame& frame) {
    if (!has_room_ || !write(frame)) enqueue(*new WaitingFrame<Frame>(*this, frame));
  }
  void enqueue(Outgoing& outgoing);
  void on_writable();

  // These are denied if the link cannot do them, or the key is not of its transport.
  tessera_transfer_status get(std::uint64_t id, void* local, std::size_t bytes, const RemoteKey& key,
                              std::uint64_t offset = 0);
  tessera_transfer_status put(std::uint64_t id, const void* local, std::size_t bytes, const RemoteKey& key,
                              std::uint64_t offset = 0);

  // Those that were TESSERA_STARTED are counted until this is called.
  void note_transfer_end() { --transfers_; }
  bool has_transfers() const { return is_open() && transfers_ > 0; }

  // A head with its body counts as one.
  std::int64_t frames_sent() const { return frames_sent_; }

 private:
  // Owns itself while it is in the backlog.
  template <class Frame>
  class WaitingFrame final : public Outgoing, public Pooled {
   public:
    WaitingFrame(Link& link, const Frame& frame) : link_(link), frame_(frame) {}

    void advance() override {
      if (link_.write(frame_)) delete this;
    }
    void drop() override { delete this; }

   private:
    Link& link_;
    Frame frame_;
  };

  void flush();
  tessera_transfer_status transfer(std::uint32_t capability, const RemoteKey& key, const tessera_transfer& transfer);

  bool has_room_ = false;
  int transfers_ = 0;
  std::int64_t frames_sent_ = 0;
  LinkHandle handle_;
  List<Outgoing> backlog_;
};

}  // namespace tessera::mpi
