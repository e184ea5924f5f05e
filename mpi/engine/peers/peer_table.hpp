// The peers that an engine knows, from their first mention until they are lost and forgotten.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "mpi/engine/peers/job.hpp"
#include "mpi/engine/peers/loopback.hpp"

namespace tessera::mpi {

class AddressBook {
 public:
  // The endpoint address of another rank of this job. It may block, but moves no message. Throws Error.
  virtual std::string address_of(ProcessName name) = 0;

 protected:
  ~AddressBook() = default;
};

// Only the layer above knows who is in which communicator, and what the program wants done about a loss.
class Membership {
 public:
  // Whether a receive with this pattern counts on that process.
  virtual bool depends_on(const Envelope& pattern, ProcessName process) = 0;
  // A rank of this job is lost, or a process of another that a communicator holds. It may end the job. Otherwise it
  // gives the processes that may be waiting for the lost one in a collective.
  virtual std::vector<ProcessName> on_loss(ProcessName lost, const std::string& complaint) = 0;

 protected:
  ~Membership() = default;
};

struct PeerRecord final : Peer {
  using Peer::Peer;

  std::string address;   // empty until it is needed or learnt
  std::string loss;      // the reason, once it is lost
  int references = 0;    // for a foreign peer, the communicators that hold it
  int releases_due = 0;  // these three: see job/finalize.hpp
  bool has_said_goodbye = false;
  bool was_told_goodbye = false;
  bool has_closed = false;
};

// When the sums over all processes are equal, nothing is on its way.
struct FrameCounts {
  std::int64_t sent = 0;
  std::int64_t received = 0;
};

class PeerTable final : public PeerOwner, private Runnable {
 public:
  PeerTable(const Job& job, Transports& transports, ProtocolState& protocol)
      : job_(job), transports_(transports), protocol_(protocol) {}

  void open(AddressBook& addresses, Membership& membership);
  // Fails whatever is still under way, closes the transports, and forgets all peers.
  void close();
  tessera_transport_events events();

  // Cheap, and connects nothing. A foreign peer's record may go once it is lost, unless a Ref holds it.
  PeerRecord& find(ProcessName name);
  std::vector<Ref<PeerRecord>> all() const;
  const std::string& address_of(PeerRecord& peer);
  // By job, with the peers that have been forgotten.
  std::map<std::uint64_t, FrameCounts> frame_counts() const;

  // Foreign peers come and go, so losing one is a failure only while a communicator holds it.
  void retain_foreign(ProcessName name);
  void release_foreign(ProcessName name);

  void connect(Peer& peer) override;
  void lose(Peer& peer, std::string_view reason) override;
  void on_notice(Peer& sender, Notice notice, std::uint64_t value) override;
  std::exception_ptr failure_of(const Envelope& pattern) override;

 private:
  struct Loss {
    std::exception_ptr failure;
    bool is_hearsay;  // another process has lost it, which may be the fault of their link
  };

  void on_link_idle(PeerRecord& peer);
  void lose_if_done(PeerRecord& peer);
  void run() override;
  void disconnect(PeerRecord& peer);
  void report_loss(PeerRecord& peer);
  void fail_receives();
  void forget_departed();

  const Job& job_;
  Transports& transports_;
  ProtocolState& protocol_;
  AddressBook* addresses_ = nullptr;
  Membership* membership_ = nullptr;

  std::unordered_map<ProcessName, Ref<PeerRecord>> peers_;
  std::optional<Loopback> loopback_;
  std::deque<Ref<PeerRecord>> to_disconnect_;
  std::map<ProcessName, Loss> losses_;  // that matter to communicators
  std::deque<ProcessName> departed_;
  std::map<std::uint64_t, FrameCounts> forgotten_frames_;
};

}  // namespace tessera::mpi
