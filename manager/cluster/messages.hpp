#pragma once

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
//       ConnectRequest -> Connected, and from then on smpd relays to that node, having sent Caller in the user's name
//   on the port:            Hello <-> Hello, the handshake, Caller, StreamTerms <-> StreamTerms, and in that stream
//                           <- Welcome
//   and then at either:
//       Start     -> Done, and from then on Data both ways: the bytes of the agent's stdin and stdout
//       ListJobs  -> JobList
//       Kill      -> JobList, of what it has ended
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

struct Welcome {
  static constexpr Type kType = kWelcome;
  std::string release;
  std::string prefix;
  std::int32_t cores = 1;
  std::int32_t busy_slots = 0;
  bool windows = false;
  std::string secret_fault;      // why it can make no handshake, if so
  std::string settings_mistake;  // for which it keeps to its last good settings, if so
  std::int32_t processors = 1;   // its hardware threads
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
};

struct Kill {
  static constexpr Type kType = kKill;
  std::string id;
};

struct JobList {
  static constexpr Type kType = kJobList;
  std::vector<JobSummary> jobs;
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
