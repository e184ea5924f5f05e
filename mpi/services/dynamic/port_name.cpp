// The text is CHECKSUM:OWNER:NUMBER:ADDRESS. People copy it by hand, and the checksum tells when they have missed some.
#include "mpi/services/dynamic/port_name.hpp"

#include <cstdlib>

#include "mpi/base/error.hpp"
#include "mpi/base/stable_hash.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

// MPI_MAX_PORT_NAME of the smaller ABI, less the terminator.
constexpr std::size_t kLongestName = 255;
constexpr int kHexadecimal = 16;

std::string with_checksum(std::string_view rest) { return fmt::format("{:04x}:{}", stable_hash(rest) >> 48, rest); }

std::string_view take_field(std::string_view& text) {
  const std::string_view field = text.substr(0, text.find(':'));
  text.remove_prefix(field.size() < text.size() ? field.size() + 1 : field.size());
  return field;
}

}  // namespace

PortName PortName::parse(std::string_view text) {
  std::string_view rest = trim(text);
  take_field(rest);
  if (with_checksum(rest) != trim(text)) {
    fail(ErrorClass::port, "the port name is not one that MPI_Open_port gave, or has been cut short or changed");
  }
  const std::string owner(take_field(rest));
  const std::string number(take_field(rest));
  return {ProcessName{std::strtoull(owner.c_str(), nullptr, kHexadecimal)},
          static_cast<std::uint32_t>(std::strtoul(number.c_str(), nullptr, kHexadecimal)), std::string(rest)};
}

// If the endpoint address is too long, its first entries go: they are the faster, but the last reaches the farthest.
std::string PortName::text() const {
  for (std::string_view addresses = address;; addresses.remove_prefix(addresses.find(';') + 1)) {
    std::string name = with_checksum(fmt::format("{:x}:{:x}:{}", static_cast<std::uint64_t>(owner), number, addresses));
    if (name.size() <= kLongestName) return name;
    if (addresses.find(';') == std::string_view::npos) {
      fail(ErrorClass::port,
           "this node's addresses do not fit into a port name.\n  Choose fewer with the setting tcp.interfaces.");
    }
  }
}

}  // namespace tessera::mpi
