#include "plugins/transport-ofi/address.hpp"

#include <fmt/format.h>

#include <charconv>
#include <filesystem>
#include <fstream>
#include <vector>

namespace tessera::ofi {
namespace {

template <class Number>
bool parse_hex(std::string_view text, Number& number) {
  const char* const end = text.data() + text.size();
  return text.size() == 2 * sizeof number && std::from_chars(text.data(), end, number, 16).ptr == end;
}

// Only this kernel's processes in this network namespace share our loopback.
std::string loopback_identity() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code unknown;
  return boot + std::filesystem::read_symlink("/proc/self/ns/net", unknown).string();
}

// FNV-1a, since all builds must agree.
std::uint64_t hash_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return hash;
}

}  // namespace

Address Address::of(const Fabric& fabric) {
  const fi_info& info = fabric.info();
  const std::string network = fmt::format(
      "{} {} {} {} {} {}", info.fabric_attr->prov_name, info.ep_attr->protocol, info.ep_attr->protocol_version,
      info.addr_format, fabric.has_mode(FI_MR_VIRT_ADDR), is_on_loopback(info) ? loopback_identity() : "");
  return {hash_of(network), random_word(), fabric.name()};
}

std::optional<Address> Address::parse(std::string_view text) {
  const std::vector<std::string> fields = plugin::Host::split(text);
  Address address;
  if (fields.size() != 3 || !parse_hex(fields[0], address.network) || !parse_hex(fields[1], address.token)) {
    return std::nullopt;
  }
  for (std::size_t at = 0; at < fields[2].size(); at += 2) {
    std::uint8_t byte = 0;
    if (!parse_hex(std::string_view(fields[2]).substr(at, 2), byte)) return std::nullopt;
    address.name += static_cast<char>(byte);
  }
  return address;
}

std::string Address::text() const {
  std::string text = fmt::format("{:016x},{:016x},", network, token);
  for (const char byte : name) text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return text;
}

}  // namespace tessera::ofi
