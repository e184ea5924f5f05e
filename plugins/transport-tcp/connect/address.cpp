#include "plugins/transport-tcp/connect/address.hpp"

#include <sodium/utils.h>

#include <algorithm>
#include <charconv>
#include <tessera/plugin.hpp>
#include <tuple>

namespace tessera::tcp {
namespace {

constexpr std::size_t kLongestNodeName = 32;
constexpr int kKeyEncoding = sodium_base64_VARIANT_URLSAFE_NO_PADDING;

bool parse_key(std::string_view text, Key& key) {
  std::size_t size = 0;
  const int result =
      sodium_base642bin(key.data(), key.size(), text.data(), text.size(), nullptr, &size, nullptr, kKeyEncoding);
  return result == 0 && size == key.size();
}

std::optional<Endpoint> parse_endpoint(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const std::optional<Ip> ip = Ip::parse(host);
  std::uint16_t port = 0;
  const char* end = text.data() + text.size();
  if (!ip || std::from_chars(text.data() + colon + 1, end, port).ptr != end || port == 0) return std::nullopt;
  return Endpoint{*ip, port};
}

bool fits_an_address(char letter) {
  return letter > ' ' && letter <= '~' && std::string_view(",;=").find(letter) == std::string_view::npos;
}

// An address that we have too, such as a Docker bridge's, leads back here. If the peer has no other, it is here.
std::vector<Endpoint> elsewhere(const std::vector<Endpoint>& own, std::vector<Endpoint> peers) {
  const auto nearness = [&](const Endpoint& endpoint) {
    int bits = 0;
    for (const Endpoint& each : own) bits = std::max(bits, each.ip.common_bits(endpoint.ip));
    return bits;
  };
  std::erase_if(peers, [&](const Endpoint& each) { return each.ip.is_loopback() || nearness(each) == Ip::kBits; });
  std::ranges::stable_sort(peers, std::ranges::greater{}, nearness);
  return peers;
}

// Nodes may name their networks in any order, or lack one, so the closest addresses pair up first. The order is
// the same from either side.
Candidates paired_rails(std::vector<Endpoint> own, std::vector<Endpoint> peers) {
  const auto closeness = [](const Endpoint& one, const Endpoint& other) {
    return std::tuple(one.ip.common_bits(other.ip), std::min(one.ip.bytes, other.ip.bytes),
                      std::max(one.ip.bytes, other.ip.bytes));
  };
  Candidates rails;
  while (!own.empty() && !peers.empty() && rails.size() < kMostRails) {
    auto best = std::pair(own.begin(), peers.begin());
    for (auto ours = own.begin(); ours != own.end(); ++ours) {
      for (auto theirs = peers.begin(); theirs != peers.end(); ++theirs) {
        if (closeness(*ours, *theirs) > closeness(*best.first, *best.second)) best = {ours, theirs};
      }
    }
    rails.push_back({*best.second});
    own.erase(best.first);
    peers.erase(best.second);
  }
  return rails;
}

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
  Address address;
  const std::vector<std::string> fields = plugin::Host::split(text);
  const std::size_t dot = fields.empty() ? std::string::npos : fields[0].find('.');
  if (dot == std::string::npos || !parse_key(text.substr(0, dot), address.key)) return std::nullopt;
  for (const char flag : fields[0].substr(dot + 1)) {
    if (flag == '0' || flag == '1') address.encryption = flag == '1' ? Encryption::on : Encryption::off;
    if (flag == 'a') address.has_fast_aes = true;
    if (flag == 'r') address.loses_input_at_reset = true;
    if (flag == 'c') address.allows_coalescing = true;
  }
  if (fields.size() > 1) address.node = fields[1];
  for (std::size_t i = 2; i < fields.size(); ++i) {
    const bool is_rail = fields[i].starts_with('+');
    const std::optional<Endpoint> endpoint = parse_endpoint(std::string_view(fields[i]).substr(is_rail ? 1 : 0));
    if (!endpoint) return std::nullopt;
    (is_rail ? address.rails : address.endpoints).push_back(*endpoint);
  }
  return address;
}

std::string Address::text() const {
  std::array<char, 2 * sizeof(Key)> encoded{};
  sodium_bin2base64(encoded.data(), encoded.size(), key.data(), key.size(), kKeyEncoding);
  std::string text = std::string(encoded.data()) + '.';
  if (encryption != Encryption::between_nodes) text += encryption == Encryption::on ? '1' : '0';
  if (has_fast_aes) text += 'a';
  if (allows_coalescing) text += 'c';
  if (loses_input_at_reset) text += 'r';
  text += ',';
  for (const char letter : node.substr(0, kLongestNodeName)) text += fits_an_address(letter) ? letter : '_';
  const auto add = [&](const std::string& field) {
    if (text.size() + field.size() <= TESSERA_ADDRESS_MAX) text += field;
  };
  for (const Endpoint& rail : rails) add(",+" + rail.text());
  for (const Endpoint& endpoint : endpoints) add(',' + endpoint.text());
  return text;
}

Candidates candidates(const Address& own, const Address& peer) {
  if (!own.rails.empty() && !elsewhere(own.rails, peer.rails).empty()) return paired_rails(own.rails, peer.rails);
  std::vector<Endpoint> endpoints = elsewhere(own.endpoints, peer.endpoints);
  if (endpoints.empty() && !peer.endpoints.empty()) endpoints = {peer.endpoints.front()};
  return {endpoints};
}

std::optional<Endpoint> return_endpoint(const Address& own, const Ip& local_ip) {
  std::vector<Endpoint> all = own.rails;
  all.insert(all.end(), own.endpoints.begin(), own.endpoints.end());
  std::erase_if(all, [&](const Endpoint& each) { return each.ip.is_loopback() != local_ip.is_loopback(); });
  if (all.empty()) return std::nullopt;
  return std::ranges::max(all, {}, [&](const Endpoint& each) { return each.ip.common_bits(local_ip); });
}

}  // namespace tessera::tcp
