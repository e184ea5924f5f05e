#include <tessera/windows.hpp>

#include <winsock2.h>
#include <ws2tcpip.h>
// It declares what we need only after those two.
#include <iphlpapi.h>

#include <cstring>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {
namespace {

// Adapters may appear between asking for the size and asking for the list.
std::vector<IP_ADAPTER_ADDRESSES> adapter_list() {
  constexpr ULONG kOnlyUnicast = GAA_FLAG_SKIP_ANYCAST | GAA_FLAG_SKIP_MULTICAST | GAA_FLAG_SKIP_DNS_SERVER;
  for (ULONG bytes = 32 << 10;;) {
    std::vector<IP_ADAPTER_ADDRESSES> room(bytes / sizeof(IP_ADAPTER_ADDRESSES) + 1);
    const ULONG result =
        GetAdaptersAddresses(AF_UNSPEC, kOnlyUnicast | GAA_FLAG_INCLUDE_GATEWAYS, nullptr, room.data(), &bytes);
    if (result == ERROR_SUCCESS) return room;
    if (result != ERROR_BUFFER_OVERFLOW) return {};
  }
}

// A rank's address has room for only so many, and a PC has many that lead nowhere: those of virtual switches, those
// that it gave itself for want of DHCP, and temporary ones.
bool is_likely_to_reach(const IP_ADAPTER_ADDRESSES& adapter, const IP_ADAPTER_UNICAST_ADDRESS& address) {
  return adapter.FirstGatewayAddress != nullptr && address.DadState == IpDadStatePreferred &&
         address.SuffixOrigin != IpSuffixOriginRandom && address.PrefixOrigin != IpPrefixOriginWellKnown;
}

}  // namespace

std::vector<InterfaceAddress> interface_addresses() {
  const std::vector<IP_ADAPTER_ADDRESSES> list = adapter_list();
  std::vector<InterfaceAddress> found;
  std::ptrdiff_t likely = 0;
  for (const auto* adapter = list.empty() ? nullptr : list.data(); adapter != nullptr; adapter = adapter->Next) {
    if (adapter->OperStatus != IfOperStatusUp) continue;
    for (const auto* entry = adapter->FirstUnicastAddress; entry != nullptr; entry = entry->Next) {
      const sockaddr* address = entry->Address.lpSockaddr;
      Ip ip = Ip::loopback();
      if (address->sa_family == AF_INET) {
        std::memcpy(&ip.bytes[Ip::kV4PrefixBits / 8], &reinterpret_cast<const sockaddr_in*>(address)->sin_addr, 4);
      } else {
        std::memcpy(ip.bytes.data(), &reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr, ip.bytes.size());
      }
      found.insert(is_likely_to_reach(*adapter, *entry) ? found.begin() + likely++ : found.end(),
                   {windows::utf8(adapter->FriendlyName), ip});
    }
  }
  return found;
}

}  // namespace tessera::tcp
