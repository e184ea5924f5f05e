#include "support/os/host_name.hpp"

#include <tessera/windows.hpp>

#include <array>

namespace tessera {

std::string host_name() {
  std::array<wchar_t, 256> name{};
  auto length = static_cast<DWORD>(name.size());
  GetComputerNameExW(ComputerNameDnsHostname, name.data(), &length);
  return windows::utf8(name.data());
}

}  // namespace tessera
