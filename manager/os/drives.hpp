// Drive letters for shared folders. Each logon has its own, so a rank on another node starts without the user's.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::manager {

struct Drive {
  std::string letter;        // "Z:"
  std::string share;         // "\\server\folder"
  bool is_required = false;  // the user has named it
};

// The calls that need a network. Tests put a fake in their place, and on Linux they do nothing.
class DriveSystem {
 public:
  virtual ~DriveSystem() = default;

  virtual std::optional<std::string> share_of(const std::string& letter) = 0;
  // The system's reason, if it fails.
  virtual std::optional<std::string> connect(const Drive& drive) = 0;
  virtual void disconnect(const std::string& letter) = 0;
};

DriveSystem& real_drive_system();

// From -map's "Z:\\server\folder", of which several may be joined by semicolons. Throws ConfigError.
std::vector<Drive> parse_drives(std::string_view text);

// The named drives, and those of this logon's that one of the paths lies on; or else all of this logon's.
std::vector<Drive> drives_for_job(DriveSystem& system, std::vector<Drive> named, bool all,
                                  const std::vector<std::string>& paths);

// Takes the letters that it has given away again.
class ConnectedDrives {
 public:
  explicit ConnectedDrives(DriveSystem& system) : system_(system) {}
  ConnectedDrives(const ConnectedDrives&) = delete;
  ConnectedDrives& operator=(const ConnectedDrives&) = delete;
  ~ConnectedDrives();

  // A sentence that says why not, if it fails.
  std::optional<std::string> connect(const Drive& drive);

 private:
  DriveSystem& system_;
  std::vector<std::string> letters_;
};

}  // namespace tessera::manager
