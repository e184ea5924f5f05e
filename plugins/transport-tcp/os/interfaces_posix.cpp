#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

#include <cstring>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {

std::vector<InterfaceAddress> interface_addresses() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);

  std::vector<InterfaceAddress> found;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & IFF_UP) == 0) continue;
    Ip ip = Ip::loopback();
    if (entry->ifa_addr->sa_family == AF_INET) {
      std::memcpy(&ip.bytes[Ip::kV4PrefixBits / 8], &reinterpret_cast<sockaddr_in*>(entry->ifa_addr)->sin_addr, 4);
    } else if (entry->ifa_addr->sa_family == AF_INET6) {
      std::memcpy(ip.bytes.data(), &reinterpret_cast<sockaddr_in6*>(entry->ifa_addr)->sin6_addr, ip.bytes.size());
    } else {
      continue;
    }
    found.push_back({entry->ifa_name, ip});
  }
  return found;
}

}  // namespace tessera::tcp
