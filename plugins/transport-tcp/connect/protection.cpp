#include "plugins/transport-tcp/connect/protection.hpp"

#include <algorithm>
#include <stdexcept>

namespace tessera::tcp {

Protection ProtectionPolicy::choose(const Address& own, const Address& peer, bool is_foreign) {
  const bool is_insisted_on = own.encryption == Encryption::on || peer.encryption == Encryption::on;
  if (!is_insisted_on && is_on_this_node(peer)) {
    // Jobs end one by one, and writing to one that has ended brings a reset. Where that would lose its last messages,
    // they go in records, whose sender stays until they are acknowledged.
    const bool needs_records = is_foreign && (own.loses_input_at_reset || peer.loses_input_at_reset);
    return needs_records ? Protection::clear : Protection::local;
  }
  if ((own.encryption == Encryption::off) != (peer.encryption == Encryption::off)) {
    throw std::runtime_error(
        std::string("tcp.encryption is ") + setting_text(own.encryption) + " here, but " +
        setting_text(peer.encryption) + (peer.node.empty() ? " there" : " on " + peer.node) +
        ".\n  Give it one value for all nodes and jobs; \"mpictl info\" shows where each has it from.");
  }
  if (own.encryption == Encryption::off) return Protection::clear;
  return own.has_fast_aes && peer.has_fast_aes ? Protection::aes_256_gcm : Protection::chacha20_poly1305;
}

bool ProtectionPolicy::allows(Encryption setting, Protection asked, const Ip& caller, bool is_foreign) {
  if (asked == Protection::local) return setting != Encryption::on && is_own(caller);
  if (asked == Protection::clear && setting == Encryption::between_nodes) return is_foreign && is_own(caller);
  return is_encrypted(asked) == (setting != Encryption::off);
}

bool ProtectionPolicy::is_on_this_node(const Address& peer) {
  const auto is_here = [this](const Endpoint& endpoint) { return is_own(endpoint.ip); };
  return std::ranges::all_of(peer.endpoints, is_here) && std::ranges::all_of(peer.rails, is_here);
}

// Addresses come and go during a long job, but are too slow to list for each of a thousand peers.
bool ProtectionPolicy::is_own(const Ip& ip) {
  if (ip.is_loopback()) return true;
  const auto now = std::chrono::steady_clock::now();
  if (!read_at_ || now - *read_at_ > std::chrono::seconds(1)) {
    interfaces_ = interface_addresses();
    read_at_ = now;
  }
  return std::ranges::count(interfaces_, ip, &InterfaceAddress::ip) > 0;
}

}  // namespace tessera::tcp
