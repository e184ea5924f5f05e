#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tessera::manager {

struct SmpdCommand {
  std::string name;  // its flag, without the dash
  std::vector<std::string> operands;
  std::optional<std::string> port;
  std::optional<std::string> phrase;
  bool once_idle = false;
};

// Without the program's name. Throws ConfigError.
SmpdCommand parse_smpd_command(const std::vector<std::string>& arguments);
std::string smpd_usage();

}  // namespace tessera::manager
