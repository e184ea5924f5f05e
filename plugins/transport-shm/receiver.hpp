#pragma once

#include <tessera/transport.h>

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
  Receiver(Sender& sender, const tessera_transport_setup& setup);

  std::string locator() const { return file_.locator(); }
  Inbox& inbox() const { return segment_.inbox(); }

  // One record of each ring, so that the host sees at once when what it waits for has come; and all of the queue.
  bool poll() {
    bool found = false;
    for (Source* source : with_rings_) {
      if (const Label* record = source->ring.peek()) {
        take(*source, *record);
        found = true;
      }
    }
    if (queue_.is_empty()) return found;
    drain_queue();
    return true;
  }

  bool has_work() const;
  // Delivers what a process that has died has left, and frees what it held. Only within a poll.
  void dismiss(tessera_process name);

 private:
  // A process that sends to this one.
  struct Source {
    std::uint32_t number;
    SenderRecord& record;
    tessera_peer* peer;
    Cells& cells;
    Link* way_back = nullptr;
    RingReader ring;
    std::uint32_t ring_number = 0;
  };

  void take(Source& source, const Label& record) {
    if (!record.is_frame_of_one_line() || source.way_back == nullptr) return take_any(source, record);
    events_.deliver(source.peer, &record + 1, record.kind_and_size);
    source.way_back->expect_short_answer();
    if (source.ring.consume_lines(1)) offer_room(source);
  }
  void take_any(Source& source, const Label& record);
  void take(QueueNode& node);
  void deliver(Source& source, RecordKind kind, const void* contents, std::size_t size);
  void offer_room(Source& source);
  void drain_queue();
  Source& source_numbered(std::uint32_t number);
  void watch_ring(Source& source, std::uint32_t ring);
  void free_ring(Source& source);
  void forget(Source& source);

  Sender& sender_;
  const tessera_transport_events& events_;
  std::uint32_t ring_bytes_;
  MemoryFile file_;
  Mapping mapping_;
  Segment segment_;
  Queue queue_;
  std::vector<std::unique_ptr<Source>> sources_;  // by number
  std::vector<Source*> with_rings_;
};

}  // namespace tessera::shm
