#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "plugins/transport-tcp/connect/connector.hpp"
#include "plugins/transport-tcp/connect/listener.hpp"

namespace tessera::tcp {

// Keeps one connection to a peer on each rail, and decides when the peer is lost.
//
// Either side may call, and the callee decides. When two calls cross, that of the lower name stays: the lower turns the
// other away once it has said its own Hello. No data moves before a Welcome, so nothing has to be undone.
class Rails {
 public:
  // `adopt` gets each new connection, which replaces any other on its rail.
  Rails(Context& context, Contact contact, std::function<void(Connection)> adopt)
      : context_(context), contact_(std::move(contact)), adopt_(std::move(adopt)) {}
  Rails(const Rails&) = delete;
  Rails& operator=(const Rails&) = delete;

  const Contact& contact() const { return contact_; }
  std::size_t count() const { return rails_.size(); }

  // Calls on each rail that has no connection.
  void call(const Address& peer, const Candidates& candidates);
  void answer(Caller caller);
  // Goes on with the calls, and looks at the deadline.
  void advance();
  bool is_calling() const { return is_calling_; }

  // Why a connection has ended.
  struct Loss {
    std::string reason;
    Time since;       // for how long it may have been dead
    bool was_closed;  // by the peer, and not reset
  };
  void call_again(std::size_t rail, const Loss& loss);
  // Ends the outage. A new connection alone does not, since a fault may let through nothing but handshakes.
  void note_progress() {
    outage_.reset();
    next_pause_ = {};
  }
  // This process is closing, and so is any peer that refuses a call.
  void expect_departure() { expects_departure_ = true; }

  // "the connection to beta (10.0.0.7:5000) broke: REASON"
  std::string breakage(std::size_t rail, const std::string& reason) const;
  void give_up(std::string reason);
  // Not empty once the peer is lost.
  const std::string& failure() const { return failure_; }

 private:
  struct Rail {
    std::vector<Endpoint> candidates;  // only the proven one, once there is one
    Serials serials;
    std::unique_ptr<Connector> connector;
    bool is_connected = false;
    bool has_worked = false;
    Time down_since{};
    std::uint32_t own_call = 0;  // the serial of its connection, if that is our call
  };

  struct Outage {
    Time start;
    std::string cause;  // empty before the first connection
  };

  Rail& rail_at(std::size_t index);
  bool is_connected() const;
  bool keeps_own(const Rail& rail, const Hello& hello) const;
  void start_call(std::size_t index, Time pause);
  void establish(Rail& rail, Connection connection);
  Connector::Effort effort() const;
  bool is_overdue() const;
  void report_dead_rails();
  void explain_and_give_up();

  Context& context_;
  Contact contact_;
  std::function<void(Connection)> adopt_;
  std::deque<Rail> rails_;
  std::optional<Outage> outage_;
  Time next_pause_{};  // before calling again
  bool is_calling_ = false;
  bool expects_departure_ = false;
  bool was_closed_ = false;
  std::string failure_;
};

}  // namespace tessera::tcp
