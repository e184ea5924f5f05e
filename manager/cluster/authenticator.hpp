#pragma once

#include <tessera/auth.h>

#include <memory>
#include <optional>
#include <string>

#include "core/config/settings.hpp"
#include "core/plugin/plugin_host.hpp"
#include "manager/cluster/channel.hpp"
#include "manager/cluster/throttle.hpp"

namespace tessera::manager {

// One side's credentials are wrong.
class Denial : public PeerError {
 public:
  using PeerError::PeerError;
};

// Exchanges Hello, and throws unless the two sides can work together. Gives all that was said.
Task<std::string> greet(Channel& channel, tessera_auth_role role, std::string auth = "");

// Handshakes, through the plugin that the settings name.
class Authenticator {
 public:
  // `phrase` stands in for the stored secret.
  Authenticator(Settings& settings, std::optional<std::string> phrase);

  // Why no handshake can be made, or nothing if one can.
  std::optional<std::string> missing_secret() const;
  bool takes_secret() const { return auth_.store_secret != nullptr; }
  void store_secret(const std::string& secret) const;

  // Greets, proves and leaves the channel encrypted. Gives the one user for whom the peer may speak, or nothing for a
  // manager. The channel needs a deadline.
  Task<std::optional<std::string>> shake_hands(Channel& channel, tessera_auth_role role, std::string peer_address);
  double seconds_until_next_call(const std::string& address) const { return calls_.seconds_to_wait(address); }

 private:
  using Handshake = std::unique_ptr<tessera_handshake, void (*)(tessera_handshake*)>;

  Handshake begin(tessera_auth_role role, const std::string& binding, tessera_error& error) const;

  tessera_auth auth_;
  PluginHost host_;
  std::optional<std::string> phrase_;
  Throttle calls_;
  Throttle answers_;
};

}  // namespace tessera::manager
