#include <tessera/windows.hpp>

#include <winnetwk.h>

#include <array>

#include "manager/os/drives.hpp"

namespace tessera::manager {
namespace {

class NetworkDrives final : public DriveSystem {
  // Asking the network providers is slow, and most letters are plainly not theirs.
  std::optional<std::string> share_of(const std::string& letter) override {
    const std::wstring name = windows::wide(letter);
    if (GetDriveTypeW((name + L'\\').c_str()) != DRIVE_REMOTE) return std::nullopt;
    std::array<wchar_t, 1024> share{};
    DWORD length = share.size();
    if (WNetGetConnectionW(name.c_str(), share.data(), &length) != NO_ERROR) return std::nullopt;
    return windows::utf8(share.data());
  }

  // With the credentials of our own logon, and without being remembered for the user's next.
  std::optional<std::string> connect(const Drive& drive) override {
    std::wstring letter = windows::wide(drive.letter);
    std::wstring share = windows::wide(drive.share);
    NETRESOURCEW resource{.dwType = RESOURCETYPE_DISK, .lpLocalName = letter.data(), .lpRemoteName = share.data()};
    const DWORD error = WNetAddConnection2W(&resource, nullptr, nullptr, CONNECT_TEMPORARY);
    return error == NO_ERROR ? std::nullopt : std::optional(windows::reason(error));
  }

  void disconnect(const std::string& letter) override {
    WNetCancelConnection2W(windows::wide(letter).c_str(), 0, FALSE);
  }
};

}  // namespace

DriveSystem& real_drive_system() {
  static NetworkDrives system;
  return system;
}

}  // namespace tessera::manager
