#pragma once

#include <tessera/transport.h>

#include <chrono>
#include <memory>
#include <string>

#include "burst.hpp"
#include "card.hpp"
#include "dial.hpp"
#include "reader.hpp"
#include "station.hpp"
#include "writer.hpp"

namespace tessera::tcp {

// All traffic with one peer. One connection carries both directions, so acknowledgements ride on the replies.
//
// When two processes call each other at once, both may have sent frames before they notice. The call of the lower name
// stays. The higher name finishes the record that it is writing, closes its own call, and goes on in the other; the
// lower reads that surplus connection to its end first.
class Link {
 public:
  Link(Station& station, tessera_process name)
      : station_(station),
        name_(name),
        reader_(station.events, station.buffers),
        writer_(station.buffers, station.loans) {}

  void* reserve(std::size_t /*size*/) { return has_room() ? writer_.prepare() : nullptr; }
  tessera_send_result commit(std::size_t size);
  tessera_send_result send(const void* head, std::size_t head_size, const void* body, std::size_t body_size);

  // These two raise no event. The first does nothing if the peer has called already, and throws if it fails at once.
  void call(const Card& card, const std::vector<Ip>& own_addresses);
  void answer(Socket socket, const Hello& hello);

  // One read. Returns whether anything came of it.
  bool pull();
  // Whatever can be done without waiting.
  void serve();
  void check_liveness();
  void end_burst();
  // Returns whether it has. A process that is about to sleep cannot wait until that is due.
  bool acknowledge_burst(bool must);
  // A socket that is pulled in every poll need not be in the poller, which adds to the cost of each packet.
  void set_always_pulled(bool is);
  bool is_always_pulled() const { return is_always_pulled_; }

  bool is_dialling() const { return dial_ != nullptr; }
  bool is_flowing() const { return state_ == State::open && hearing_ == Hearing::records; }

  // Takes a step towards closing in good order, raising no event. Returns true when nothing would be lost.
  bool part();

 private:
  enum class State { unconnected, open, peer_closed, failed };
  enum class Hearing { welcome, surplus_first, records };  // on the main connection

  bool is_lower() const { return station_.self < name_; }
  bool reads_surplus() const { return surplus_.is_open() && is_lower(); }
  bool writes_surplus() const { return surplus_.is_open() && !is_lower(); }
  Handle output() const { return (writes_surplus() ? surplus_ : main_).handle(); }
  tessera_peer* peer();

  bool has_room();
  tessera_send_result push(Header header, const void* body);
  void flush();
  void offer_room();

  void advance_dial();
  bool read_welcome();
  void accept_welcome();
  bool read_records(const Socket& socket);
  void update_watches();

  void end(State state);
  void fail(const std::string& reason);
  void fail_while(const std::string& step, const Transfer& transfer);

  Station& station_;
  tessera_process name_;
  tessera_peer* peer_ = nullptr;
  State state_ = State::unconnected;
  Hearing hearing_ = Hearing::welcome;
  Socket main_;
  Socket surplus_;
  Reader reader_;
  Writer writer_;
  Burst burst_;
  BurstAcknowledger acknowledger_;
  Transfer last_write_;
  std::chrono::microseconds round_trip_ = std::chrono::microseconds::max();
  bool peer_takes_bursts_ = false;
  bool is_always_pulled_ = false;
  bool owes_writable_ = false;
  bool has_peer_called_ = false;
  bool has_said_goodbye_ = false;

  // Of our own call.
  std::unique_ptr<Dial> dial_;
  Key peer_key_{};
  Hello hello_{};
  Arriving<Welcome> welcome_;
  std::string peer_place_;  // for messages
};

}  // namespace tessera::tcp
