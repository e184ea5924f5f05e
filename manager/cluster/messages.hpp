#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/config/settings.hpp"
#include "manager/cluster/job_summary.hpp"
#include "manager/protocol/wire.hpp"

// What is said to and between managers. A connection serves one request.
//
//   at the local endpoint:  Hello <-> Hello, <- Welcome, then one of
//       ListNodes -> NodeList
//       Stop      -> Done
//       JobReport, and from then on, for as long as the job lasts: JobReport; TurnRequest -> Turn; <- Kill
//       ConnectRequest -> Connected, and from then on smpd relays to that node, having sent Caller in the user's name
//   on the port:            Hello <-> Hello, the handshake, Caller, StreamTerms <-> StreamTerms, and in that stream
//                           <- Welcome
//   and then at either:
//       Claim     -> Load, any number of times, and then perhaps Start. The claim lasts as long as the connection.
//       Start     -> Done, and from then on JobReport, and Data both ways: the bytes of the agent's stdin and stdout
//       ListJobs, ListHistory -> JobList, until one has no more
//       Kill      -> JobList, of what it has ended
//       Drain     -> Done
//
// A job's own endpoint serves ListJobs, Kill, and Why -> Explanation.
//
// A stream's bytes travel in Segments, and hold frames in their turn. Either end carries it on over a new connection:
//       Resume -> a nonce, the ciphers' headers, the leader's Position, the follower's
//
// On the pipes of ssh or srun:  Hello <-> Hello, public keys, StreamTerms <-> StreamTerms, and in that stream the
// frames of job_messages.hpp.
//
// manager/smpd/admin/messages.hpp has what an administrator says, with the types from 240.
//
// Refused may stand in for any answer, and is the last word.
namespace tessera::manager::service {

enum Type : std::uint8_t {
  kHello = Frame::kFirstServiceType,
  kRefused,
  kHandshake,  // the body is the plugin's message or, at the end, the cipher's header
  kSealed,     // the body is another message, encrypted
  kCaller,
  kWelcome,
  kListNodes,
  kNodeList,
  kStop,
  kDone,
  kDial,
  kDialed,
  kStart,
  kData,  // the body is the bytes
  kListJobs,
  kKill,
  kJobList,
  kLogon,
  kLoggedOn,
  kWhy,
  kExplanation,  // the body is the text
  kStreamTerms,
  kSegment,
  kResume,
  kPosition,
  kHeartbeat,  // never encrypted, since a relay adds it
  kClaim,
  kLoad,
  kJobReport,
  kTurnRequest,
  kTurn,
  kListHistory,
  kDrain,
};

constexpr std::size_t kMaxData = std::size_t{16} << 10;

// Every release must be able to read this one and Refused.
struct Hello {
  static constexpr Type kType = kHello;
  std::string release;
  std::string auth;  // the plugin's name; empty at a local endpoint
};

struct Refused {
  static constexpr Type kType = kRefused;
  std::string reason;  // as in PeerError
};

struct Caller {
  static constexpr Type kType = kCaller;
  std::string user;
  std::string host;
  bool administrator = false;
  bool windows = false;
};

struct StreamTerms {
  static constexpr Type kType = kStreamTerms;
  std::uint16_t port = 0;  // at which the sender takes Resume; 0 for none
  std::vector<std::string> addresses;
  std::string id;  // these two only from the leader
  std::string key;
};

struct Segment {
  static constexpr Type kType = kSegment;
  std::int64_t offset = 0;
  std::int64_t taken = 0;  // of the other direction's bytes, by the sender's reader
  bool is_last = false;
  std::string bytes;
};

struct Resume {
  static constexpr Type kType = kResume;
  std::string id;
  bool is_for_leader = false;
  std::string nonce;
};

struct Position {
  static constexpr Type kType = kPosition;
  std::int64_t received = 0;
};

struct UserRanks {
  std::string name;
  std::int32_t ranks = 0;
};

// What a job wants of a node from now on: slots or, with no ranks, only its place in the queue.
struct Claim {
  static constexpr Type kType = kClaim;
  std::string job;
  std::int32_t ranks = 0;
  std::int32_t slots_per_rank = 1;
  std::int64_t limit = 0;   // it is granted only if no more slots than this are then in use
  std::int64_t ticket = 0;  // for a job that waits its turn: the same on all nodes, and the lowest goes first
  bool stays_here = false;  // the job runs on its own machine alone, which it may while that is drained
};

// In answer to a claim, it leaves the claiming job out.
struct Load {
  static constexpr Type kType = kLoad;

  std::int32_t ranks_of(const std::string& user) const {
    const auto found = std::ranges::find(users, user, &UserRanks::name);
    return found != users.end() ? found->ranks : 0;
  }
  // In words that follow the node's name.
  std::string explain_drain() const { return "is drained" + (drain_reason.empty() ? "" : ": " + drain_reason) + '.'; }

  std::int32_t used = 0;     // slots
  std::int32_t waiting = 0;  // jobs
  std::int32_t ahead = 0;    // those of them that go before the claim
  std::int64_t last_ticket = 0;
  std::vector<UserRanks> users;
  bool is_drained = false;
  std::string drain_reason;
  bool is_granted = false;
};

// 0 is no limit.
struct Caps {
  std::int32_t ranks = 0;    // of one user
  std::int32_t seconds = 0;  // of one job
  bool waits_when_full = false;
};

struct Welcome {
  static constexpr Type kType = kWelcome;
  std::string release;
  std::string prefix;
  std::int32_t cores = 1;
  bool windows = false;
  std::string secret_fault;      // why it can make no handshake, if so
  std::string settings_mistake;  // for which it keeps to its last good settings, if so
  std::int32_t processors = 1;   // its hardware threads
  std::string host;              // its own name
  std::string id;                // of this run of the manager, by whatever name it is called
  std::int32_t slots = 0;        // as its own node list gives them, if it does
  Load load;
  Caps caps;
};

struct NodeList {
  static constexpr Type kType = kNodeList;
  std::vector<NodeEntry> nodes;
};

// The user looks the name up, so that the service never waits for a name server.
struct ConnectRequest {
  static constexpr Type kType = kDial;
  std::vector<std::string> addresses;
  std::int32_t connect_seconds = 0;
  std::int32_t handshake_seconds = 0;
  bool is_skippable = false;  // a fault that is known already will do
};

struct Connected {
  static constexpr Type kType = kDialed;
  std::string caller_address;
  std::string node_address;
};

struct Start {
  static constexpr Type kType = kStart;
  JobSummary job;
  std::int32_t ranks = 0;  // on this node
  std::string account;     // empty for the caller's own
  bool has_password = false;
  std::string password;
  bool is_probe = false;  // it only tries the node out, and needs no slot
};

// How a job stands. mpiexec tells its own machine's manager, and those that host its ranks.
struct JobReport {
  static constexpr Type kType = kJobReport;
  JobSummary job;
  std::int32_t ranks = 0;  // on that manager's node
};

// A waiting job asks its own machine's manager whether it is near enough to the front to queue at the nodes.
struct TurnRequest {
  static constexpr Type kType = kTurnRequest;
  std::int64_t ticket = 0;
  std::int32_t nodes = 0;
  bool is_ready = true;  // it lacks nothing but free slots
};

struct Turn {
  static constexpr Type kType = kTurn;
  bool is_at_front = true;
  std::int32_t ahead = 0;  // of the jobs from this machine
  std::string refusal;
  Caps caps;
  std::int64_t list_digest = 0;  // changes with the node list
};

struct Kill {
  static constexpr Type kType = kKill;
  std::string id;
  bool by_force = false;  // a node ends its part, and does not leave that to mpiexec
  std::string asker;      // on the way to mpiexec
};

struct ListHistory {
  static constexpr Type kType = kListHistory;
  std::uint32_t most = 0;
};

struct Drain {
  static constexpr Type kType = kDrain;
  bool resumes = false;
  std::string reason;
};

struct JobList {
  static constexpr Type kType = kJobList;
  std::vector<JobSummary> jobs;
  bool has_more = false;
};

// From smpd to the process that logs a job's user on.
struct Logon {
  static constexpr Type kType = kLogon;
  Caller caller;
  bool local = false;  // the system itself has said who calls
  Start start;
  std::int64_t token = -1;
  std::vector<Assignment> settings;  // those in force, which the files may no longer hold
  std::string stand_in;              // for kStandInVariable, if the ranks need one
};

struct LoggedOn {
  static constexpr Type kType = kLoggedOn;
  std::string account;
};

template <class Message>
Frame framed(const Message& message) {
  return {Message::kType, wire::encode(message)};
}

// For the messages that have no members.
inline Frame framed(Type type) { return {type, {}}; }

inline const std::string& body_of(const Frame& frame, Type expected) {
  if (frame.type != expected) throw ProtocolError("a message came out of turn");
  return frame.body;
}

// Throws ProtocolError.
template <class Message>
Message as(const Frame& frame) {
  return wire::decode<Message>(body_of(frame, Message::kType));
}

}  // namespace tessera::manager::service
