#include "plugins/transport-tcp/connect/address.hpp"

#include <sodium/utils.h>

#include <algorithm>
#include <charconv>
#include <tessera/plugin.hpp>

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

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
  Address address{.allows_coalescing = text.starts_with('+')};
  const std::vector<std::string> fields = plugin::Host::split(text.substr(address.allows_coalescing ? 1 : 0));
  if (fields.empty() || !parse_key(fields[0], address.key)) return std::nullopt;
  if (fields.size() > 1) address.node = fields[1];
  for (std::size_t i = 2; i < fields.size(); ++i) {
    const std::optional<Endpoint> endpoint = parse_endpoint(fields[i]);
    if (!endpoint) return std::nullopt;
    address.endpoints.push_back(*endpoint);
  }
  return address;
}

std::string Address::text() const {
  std::array<char, 2 * sizeof(Key)> encoded{};
  sodium_bin2base64(encoded.data(), encoded.size(), key.data(), key.size(), kKeyEncoding);
  std::string name = node.substr(0, kLongestNodeName);
  std::ranges::replace_if(
      name, [](char letter) { return !fits_an_address(letter); }, '_');
  std::string text = std::string(allows_coalescing ? "+" : "") + encoded.data() + ',' + name;
  for (const Endpoint& endpoint : endpoints) {
    const std::string field = ',' + endpoint.text();
    if (text.size() + field.size() <= TESSERA_ADDRESS_MAX) text += field;
  }
  return text;
}

// An address that we have too, such as a Docker bridge's, leads back here. If the peer has no other, it is here.
std::vector<Endpoint> Address::candidates(const std::vector<Ip>& own) const {
  const auto nearness = [&](const Endpoint& endpoint) {
    int bits = 0;
    for (const Ip& ip : own) bits = std::max(bits, ip.common_bits(endpoint.ip));
    return bits;
  };
  std::vector<Endpoint> elsewhere = endpoints;
  std::erase_if(elsewhere, [&](const Endpoint& each) { return each.ip.is_loopback() || nearness(each) == Ip::kBits; });
  if (elsewhere.empty() && !endpoints.empty()) return {endpoints.front()};
  std::ranges::stable_sort(elsewhere, std::ranges::greater{}, nearness);
  return elsewhere;
}

}  // namespace tessera::tcp
