#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "manager/cluster/messages.hpp"

// What an administrator says to a manager. These are how one release replaces another, so their numbers never change,
// and their structs only grow at the end.
//
//   on the port, with no Hello and no handshake, so that neither another release nor another password is in the way:
//       AskChallenge -> Challenge, SignedOrder -> SealedOutcome
//   at the local endpoint, after Welcome:
//       StopIfIdle      -> Done or Busy
//       RestartOnceIdle -> Done or Busy, which both promise it
namespace tessera::manager::service {

constexpr Type kAskChallenge{240};
constexpr Type kChallenge{241};  // the body is random bytes
constexpr Type kSignedOrder{242};
constexpr Type kSealedOutcome{243};  // the body is an Outcome, encrypted
constexpr Type kStopIfIdle{244};
constexpr Type kRestartOnceIdle{245};
constexpr Type kBusy{246};

static_assert(kHello == 128 && kRefused == 129 && kWelcome == 133 && kStop == 136 && kDone == 137 && kListJobs == 142 &&
                  kJobList == 144,
              "with these, smpd stops a manager of any release");

struct Order {
  enum class Action : std::uint8_t { set, unset, set_hosts, set_phrase, restart };

  // Which manager is meant. The node has that name, or one of those addresses.
  std::string host;
  std::vector<std::string> addresses;
  std::int32_t port = 0;

  Action action = Action::restart;
  std::string setting;
  std::string value;  // the setting's, the node list or the password
};

struct SignedOrder {
  static constexpr Type kType = kSignedOrder;
  std::string public_key;
  std::string nonce;
  std::string sealed;     // an Order, encrypted
  std::string signature;  // over the challenge and the two above
};

struct Outcome {
  bool is_done = false;
  std::string text;  // words that follow the node's name: why not, or what remains to happen
};

}  // namespace tessera::manager::service
