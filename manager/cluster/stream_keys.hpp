#pragma once

#include <optional>
#include <string>

#include "manager/cluster/channel.hpp"
#include "manager/cluster/messages.hpp"
#include "manager/cluster/munge.hpp"

// The keys of a resumable stream's connections. All of these throw std::runtime_error.
namespace tessera::manager {

// The leader opened the stream, and decides which connection carries it.
enum class StreamRole { leader, follower };

struct StreamSecret {
  static StreamSecret random();

  std::string id;  // crosses the network in the clear
  std::string key;
};

// Encrypts a channel between two processes that share no secret, by an ephemeral X25519 exchange. Without `munge` to
// sign the public keys, whatever carries the channel must keep others from altering it, as ssh does.
Task<> exchange_keys(Channel& channel, StreamRole role, std::optional<Munge> munge);

// Encrypt a new connection with keys made of the secret and a nonce from each end. The first message that opens proves
// that the peer holds the secret.
Task<> rekey_as_caller(Channel& channel, StreamSecret secret, StreamRole role);
Task<> rekey_as_answerer(Channel& channel, StreamSecret secret, StreamRole role, service::Resume request);

}  // namespace tessera::manager
