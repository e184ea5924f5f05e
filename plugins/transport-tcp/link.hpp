#pragma once

#include <tessera/transport.h>

#include <chrono>
#include <memory>
#include <string>

#include "plugins/transport-tcp/connect/address.hpp"
#include "plugins/transport-tcp/connect/connector.hpp"
#include "plugins/transport-tcp/context.hpp"
#include "plugins/transport-tcp/records/coalescer.hpp"
#include "plugins/transport-tcp/records/reader.hpp"
#include "plugins/transport-tcp/records/writer.hpp"

namespace tessera::tcp {

// All traffic with one peer. One connection carries both directions, so acknowledgements ride on the replies.
//
// When two processes call each other at once, both may have sent frames before they notice. The call of the lower name
// stays. The higher name finishes the record that it is writing, closes its own call, and goes on in the other; the
// lower reads that surplus connection to its end first.
//
// After a zero-copy body the link has no room until the peer's receipt comes. A receipt needs no room: it goes out at
// the next boundary between records. Both sides keep reading meanwhile, so two such bodies cannot wait for each other.
class Link {
 public:
  Link(Context& context, tessera_process name)
      : context_(context),
        name_(name),
        reader_(context.events, context.buffers),
        writer_(context.buffers, context.zero_copy) {}
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() { end(State::closed); }

  void* reserve(std::size_t /*size*/) { return has_room() ? writer_.prepare() : nullptr; }
  tessera_send_result commit(std::size_t size);
  tessera_send_result send(const void* head, std::size_t head_size, const void* body, std::size_t body_size);

  // These two raise no event. The first does nothing if the peer has called already, and throws if it fails at once.
  void call(const Address& peer_address, const std::vector<Ip>& own_addresses);
  void answer(Socket socket, const Hello& hello);

  // One read. Returns whether anything came of it.
  bool pull();
  // Whatever can be done without waiting.
  void serve();
  void check_liveness();
  void end_coalescing();
  // Returns whether it has. A process that is about to sleep cannot wait until that is due.
  bool acknowledge_coalesced(bool must);
  // A socket that is pulled in every poll need not be in the poller, which adds to the cost of each packet.
  void set_always_pulled(bool is);
  bool is_always_pulled() const { return is_always_pulled_; }

  bool is_connecting() const { return connector_ != nullptr; }
  bool is_flowing() const { return state_ == State::open && awaited_ == Awaited::records; }

  // Takes a step towards closing in good order, raising no event. Returns true when nothing would be lost.
  bool continue_closing();

 private:
  enum class State {
    unconnected,
    open,
    draining,  // our call has broken, and the peer's is read to learn why
    closed,    // by either side, in good order
    failed,
  };
  enum class Awaited { welcome, surplus_first, records };  // on the main connection

  bool is_lower() const { return context_.self < name_; }
  bool reads_surplus() const { return surplus_.is_open() && (is_lower() || state_ == State::draining); }
  bool writes_surplus() const { return surplus_.is_open() && !reads_surplus(); }
  Handle output() const { return (writes_surplus() ? surplus_ : main_).handle(); }
  tessera_peer* peer();

  bool has_room();
  tessera_send_result push(Header header, const void* body);
  bool should_send_zero_copy(std::size_t body_size);
  void flush();
  void write_bare(RecordKind kind);
  void exchange_receipts();
  void offer_room();

  void advance_connector();
  bool read_welcome();
  void accept_welcome();
  bool read_records(const Socket& socket);
  void update_watches();

  void end(State state);
  void fail(const std::string& reason);
  void fail_call(const std::string& reason);
  void on_goodbye();
  bool has_nothing_to_lose();
  std::string breakage(const std::string& step, const IoResult& result) const;

  Context& context_;
  tessera_process name_;
  tessera_peer* peer_ = nullptr;
  State state_ = State::unconnected;
  Awaited awaited_ = Awaited::welcome;
  Socket main_;
  Socket surplus_;
  Reader reader_;
  Writer writer_;
  Coalescer coalescer_;
  PromptAcknowledger acknowledger_;
  IoResult last_write_;
  std::chrono::microseconds round_trip_ = std::chrono::microseconds::max();
  bool peer_allows_coalescing_ = false;
  bool is_always_pulled_ = false;
  bool owes_writable_ = false;
  bool owes_receipt_ = false;
  bool awaits_receipt_ = false;
  bool has_peer_called_ = false;
  bool has_said_goodbye_ = false;

  // Of our own call.
  std::unique_ptr<Connector> connector_;
  Key peer_key_{};
  Hello hello_{};
  Arriving<Welcome> welcome_;
  std::string peer_place_;  // for messages
};

}  // namespace tessera::tcp
