#pragma once

#include <tessera/transport.h>

#include <functional>
#include <memory>
#include <vector>

#include "link.hpp"
#include "queue.hpp"
#include "ring.hpp"
#include "system.hpp"

namespace tessera::shm {

// This process's own shared memory, and what comes in through its queue and its rings.
class Receiver {
 public:
  // Called within a poll, when a peer's last frame has been delivered. `failure` is null if it has closed in good
  // order.
  using OnEnd = std::function<void(tessera_process name, const char* failure)>;

  Receiver(Sender& sender, const tessera_transport_setup& setup, OnEnd on_end);

  std::string locator() const { return file_.locator(); }
  Segment segment() const { return segment_; }
  Inbox& inbox() const { return segment_.inbox(); }

  // One record of each ring, so that the host sees at once when what it waits for has come; and all of the queue.
  bool poll() {
    bool found = false;
    for (Source* source : with_rings_) {
      if (const Label* label = source->ring.peek()) {
        take(*source, *label);
        found = true;
      }
    }
    if (queue_.is_empty()) return found;
    drain_queue();
    return true;
  }

  bool has_work() const;
  // Discards whatever else comes through that process's present link to us. Raises no event.
  void mute(tessera_process name);

  // The rest only within a poll.
  // Delivers what a process that has ended has left, and frees what it held.
  void dismiss(tessera_process name);
  // Frees what is held by muted senders that have died.
  void dismiss_dead();

 private:
  // Another process's link to this one. It holds its number and its ring until it says that it has ended, or has died.
  struct Source {
    std::uint32_t number;
    SenderRecord& record;
    tessera_process name;
    // All three are null once it is muted.
    tessera_peer* peer = nullptr;
    Cells* cells = nullptr;
    Link* link_back = nullptr;
    RingReader ring;
    std::uint32_t ring_number = 0;

    bool is_muted() const { return peer == nullptr; }
  };

  void take(Source& source, const Label& label) {
    const Label::Record record = label.read();
    if (!record.is_frame_of_one_line() || source.link_back == nullptr) return take_any(source, label, record);
    events_.deliver(source.peer, &label + 1, record.size);
    source.link_back->expect_short_answer();
    if (source.ring.consume_lines(1)) offer_room(source);
  }
  void take_any(Source& source, const Label& label, Label::Record record);
  void take(QueueNode& slot);
  void deliver(Source& source, RecordKind kind, const void* contents, std::size_t size);
  void deliver_cell(Source& source, CellTicket ticket);
  void reject(Source& source);
  void end(Source& source, const char* failure);
  void offer_room(Source& source);
  void drain_queue();
  Source& source_numbered(std::uint32_t number);
  Source& add_source(std::uint32_t number);
  bool has_source(std::uint32_t number) const { return number < sources_.size() && sources_[number]; }
  void watch_ring(Source& source, std::uint32_t ring);
  void free_ring(Source& source);
  void forget(Source& source);

  Sender& sender_;
  const tessera_transport_events& events_;
  OnEnd on_end_;
  std::uint32_t ring_bytes_;
  MemoryFile file_;
  Mapping mapping_;
  Segment segment_;
  Queue queue_;
  std::vector<std::unique_ptr<Source>> sources_;  // by number
  std::vector<Source*> with_rings_;
};

}  // namespace tessera::shm
