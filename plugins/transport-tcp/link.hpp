#pragma once

#include <tessera/transport.h>

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "plugins/transport-tcp/framing/coalescer.hpp"
#include "plugins/transport-tcp/framing/reader.hpp"
#include "plugins/transport-tcp/framing/writer.hpp"

namespace tessera::tcp {

class Link;

// What all the links of one process share. The progress thread touches none of it.
struct LinkContext {
  const tessera_transport_events& events;
  BufferPool buffers;
  ZeroCopy zero_copy;
  std::uint64_t polls = 0;
  std::vector<Link*> coalescing;
  std::vector<Link*> unacknowledged;  // that have read coalesced items
};

// The frames to and from one peer. One stream carries both directions, so acknowledgements ride on the replies.
//
// After a zero-copy body the link has no room until the peer's receipt comes. A receipt needs no room: it goes out at
// the next boundary between items. Both sides keep reading meanwhile, so two such bodies cannot wait for each other.
class Link {
 public:
  Link(Context& context, LinkContext& shared, tessera_process name, Protection protection);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() { end(State::closed); }

  void* reserve(std::size_t /*size*/) { return has_room() ? writer_.prepare() : nullptr; }
  tessera_send_result commit(std::size_t size);
  tessera_send_result send(const void* head, std::size_t head_size, const void* body, std::size_t body_size);

  // Null once the link has closed or failed.
  Stream* stream() const { return stream_.get(); }
  // Raises no event. Throws if the link has failed.
  void call(const Address& peer);

  // One read. Returns whether anything came of it.
  bool pull();
  // Whatever can be done without waiting.
  void serve();
  void end_coalescing();
  // Returns whether it has. A process that is about to sleep cannot wait until that is due.
  bool acknowledge_coalesced(bool must);
  // A socket that is pulled in every poll need not be in the poller, which adds to the cost of each packet.
  void set_always_pulled(bool is);
  bool is_always_pulled() const { return is_always_pulled_; }

  // Takes a step towards closing in good order, raising no event. Returns true when nothing would be lost.
  bool continue_closing();

 private:
  enum class State {
    open,
    closed,  // by either side, in good order
    failed,
  };

  tessera_peer* peer();

  bool has_room();
  bool holds_nothing_back() const;
  tessera_send_result push(Header header, const void* body);
  bool should_send_zero_copy(std::size_t body_size);
  void write_bare(ItemKind kind);
  void continue_writing();
  bool read_items();
  void update_watches();

  void end(State state);
  void fail(std::string reason);
  void on_goodbye();

  Context& context_;
  LinkContext& shared_;
  tessera_process name_;
  tessera_peer* peer_ = nullptr;
  State state_ = State::open;
  std::unique_ptr<Stream> stream_;
  Reader reader_;
  Writer writer_;
  Coalescer coalescer_;
  PromptAcknowledger acknowledger_;
  std::chrono::microseconds round_trip_ = std::chrono::microseconds::max();
  bool peer_allows_coalescing_ = false;
  bool is_always_pulled_ = false;
  bool owes_writable_ = false;
  bool owes_receipt_ = false;
  bool awaits_receipt_ = false;
  bool has_said_goodbye_ = false;
};

}  // namespace tessera::tcp
