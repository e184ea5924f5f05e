#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.hpp"

// Each command returns the exit status, or throws: a ConfigError gives status 2, and any other exception 1.
namespace tessera::mpictl {

struct Invocation {
  std::string operand;  // if the command takes one
  bool json = false;
  std::vector<Override> overrides;  // from --mca and --port
  std::optional<std::string> phrase;
};

int info(const Invocation& invocation);
int check(const Invocation& invocation);
int jobs(const Invocation& invocation);
int kill(const Invocation& invocation);
int why(const Invocation& invocation);

}  // namespace tessera::mpictl
