#include "plugins/transport-tcp/options.hpp"

#include <algorithm>
#include <stdexcept>

namespace tessera::tcp {
namespace {

constexpr std::int64_t kLongestTimeoutS = 1'000'000;

std::chrono::seconds seconds_in(plugin::Host host, const char* setting) {
  return std::chrono::seconds(std::min(host.number(setting), kLongestTimeoutS));
}

Encryption encryption_in(plugin::Host host) {
  const std::string_view text = host.text("tcp.encryption");
  if (text == "off") return Encryption::off;
  return text == "on" ? Encryption::on : Encryption::between_nodes;
}

}  // namespace

const char* setting_text(Encryption encryption) {
  if (encryption == Encryption::between_nodes) return "auto";
  return encryption == Encryption::on ? "on" : "off";
}

Options::Options(plugin::Host host)
    : encryption(encryption_in(host)),
      connect_timeout(seconds_in(host, "tcp.connect_timeout")),
      link_timeout(seconds_in(host, "tcp.link_timeout")),
      eager_bytes(static_cast<std::size_t>(host.number("tcp.eager"))),
      congestion(host.text("tcp.congestion")) {
  if (encryption == Encryption::off && host.number("tcp.require_encryption") != 0) {
    throw std::runtime_error("tcp.encryption is off, which the settings of " +
                             std::string(host.fact(TESSERA_FACT_NODE_NAME).value_or("this node")) +
                             " forbid (tcp.require_encryption).\n  Leave tcp.encryption at auto.");
  }
}

// TCP's own retries back off, and may come long after an outage has ended.
Silence Options::silence() const {
  constexpr std::chrono::seconds kShortest{2};
  constexpr std::chrono::seconds kLongest{5};
  const auto limit = link_timeout.count() == 0 ? kLongest : std::clamp(link_timeout / 5, kShortest, kLongest);
  return {.first_probe = limit / 2, .limit = limit};
}

}  // namespace tessera::tcp
