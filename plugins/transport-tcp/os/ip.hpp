#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tessera::tcp {

// An IPv4 address is held in its mapped form, ::ffff:a.b.c.d.
struct Ip {
  static constexpr int kBits = 128;
  static constexpr int kV4PrefixBits = 96;

  std::array<std::uint8_t, 16> bytes{};

  static std::optional<Ip> parse(std::string_view text);
  static Ip loopback();
  std::string text() const;

  bool is_v4() const;
  bool is_loopback() const;
  bool is_link_local() const;
  int common_bits(const Ip& other) const;

  bool operator==(const Ip&) const = default;
};

struct Endpoint {
  Ip ip;
  std::uint16_t port = 0;

  // "10.0.0.7:5000" or "[fd00::7]:5000"
  std::string text() const { return (ip.is_v4() ? ip.text() : '[' + ip.text() + ']') + ':' + std::to_string(port); }
};

}  // namespace tessera::tcp
