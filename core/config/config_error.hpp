#pragma once

#include <stdexcept>

namespace tessera {

// A bad command line, setting or choice of plugin. The message names the flag, or the file and line.
class ConfigError : public std::runtime_error {
 public:
  static constexpr int kExitStatus = 2;
  using std::runtime_error::runtime_error;
};

}  // namespace tessera
