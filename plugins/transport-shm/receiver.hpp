#pragma once

#include <tessera/transport.h>

#include <memory>
#include <vector>

#include "link.hpp"
#include "ring.hpp"
#include "system.hpp"

namespace tessera::shm {

// This process's own shared memory, and the rings in it. The first few rings to be used are watched: every poll
// looks at them. The others are looked at only while the inbox has news of them.
class Receiver {
 public:
  Receiver(Sender& sender, const tessera_transport_setup& setup);

  std::string locator() const { return file_.locator(); }
  Inbox& inbox() const { return *reinterpret_cast<Inbox*>(mapping_.data()); }

  // One record of each ring, so that the host sees at once when what it waits for has come.
  bool poll() {
    bool found = false;
    for (Inlet* inlet : watched_) {
      if (const Label* record = inlet->ring.peek()) {
        take(*inlet, *record);
        found = true;
      }
    }
    const bool has_unwatched = inbox().rings_taken.load(std::memory_order_relaxed) > watched_.size();
    return (has_unwatched && poll_unwatched()) || found;
  }

  bool has_work() const;

 private:
  struct Inlet {
    RingReader ring;
    tessera_peer* peer;
    Cells& cells;
    Link* way_back = nullptr;
    bool is_listed = false;
  };

  void take(Inlet& inlet, const Label& record) {
    if (!record.is_frame_of_one_line() || inlet.way_back == nullptr) return take_any(inlet, record);
    events_.deliver(inlet.peer, &record + 1, record.kind_and_size);
    inlet.way_back->expect_short_answer();
    if (inlet.ring.consume_lines(1)) offer_room(inlet);
  }
  void take_any(Inlet& inlet, const Label& record);
  void offer_room(Inlet& inlet);
  bool poll_unwatched();
  void hear_news_of(std::uint32_t ring);
  std::size_t news_words() const;

  Sender& sender_;
  const tessera_transport_events& events_;
  std::uint32_t ring_bytes_;
  std::vector<std::unique_ptr<Inlet>> inlets_;  // by ring
  MemoryFile file_;
  Mapping mapping_;
  std::vector<Inlet*> watched_;
  std::vector<Inlet*> with_news_;
};

}  // namespace tessera::shm
