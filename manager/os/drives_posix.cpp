#include "manager/os/drives.hpp"

namespace tessera::manager {

DriveSystem& real_drive_system() {
  static class : public DriveSystem {
    std::optional<std::string> share_of(const std::string& /*letter*/) override { return std::nullopt; }
    std::optional<std::string> connect(const Drive& /*drive*/) override { return std::nullopt; }
    void disconnect(const std::string& /*letter*/) override {}
  } system;
  return system;
}

}  // namespace tessera::manager
