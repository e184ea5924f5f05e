#include <tessera/windows.hpp>

#include <winsock2.h>
#include <ws2tcpip.h>
// It needs the two above.
#include <iphlpapi.h>

#include <array>
#include <memory>
#include <span>

#include "manager/net/interfaces.hpp"

namespace tessera::manager {

std::vector<std::string> interface_addresses() {
  MIB_UNICASTIPADDRESS_TABLE* table = nullptr;
  if (GetUnicastIpAddressTable(AF_UNSPEC, &table) != NO_ERROR) return {};
  const std::unique_ptr<void, decltype(&FreeMibTable)> owner(table, FreeMibTable);

  std::vector<std::string> found;
  for (MIB_UNICASTIPADDRESS_ROW& row : std::span(&table->Table[0], table->NumEntries)) {
    const bool is_v6 = row.Address.si_family == AF_INET6;
    if (row.InterfaceLuid.Info.IfType == IF_TYPE_SOFTWARE_LOOPBACK) continue;
    if (is_v6 && IN6_IS_ADDR_LINKLOCAL(&row.Address.Ipv6.sin6_addr)) continue;
    void* address = is_v6 ? static_cast<void*>(&row.Address.Ipv6.sin6_addr) : &row.Address.Ipv4.sin_addr;
    std::array<char, INET6_ADDRSTRLEN> text{};
    if (inet_ntop(row.Address.si_family, address, text.data(), text.size()) != nullptr) found.emplace_back(text.data());
  }
  return found;
}

}  // namespace tessera::manager
