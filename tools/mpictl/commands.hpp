#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.hpp"

// Each command returns the exit status, or throws: a ConfigError gives status 2, and any other exception 1.
namespace tessera::mpictl {

struct Invocation {
  bool has(const std::string& flag) const { return flags.contains(flag); }

  std::vector<std::string> operands;
  std::map<std::string, std::string> flags;  // the command's own, such as "json", each with its value if it takes one
  std::vector<Override> overrides;           // from --mca and --port
  std::optional<std::string> phrase;
};

int info(const Invocation& invocation);
int check(const Invocation& invocation);
int selftest(const Invocation& invocation);
int all(const Invocation& invocation);
int key(const Invocation& invocation);
int nodes(const Invocation& invocation);
int drain(const Invocation& invocation);
int resume(const Invocation& invocation);
int history(const Invocation& invocation);
int jobs(const Invocation& invocation);
int kill(const Invocation& invocation);
int logs(const Invocation& invocation);
int why(const Invocation& invocation);
int web(const Invocation& invocation);

}  // namespace tessera::mpictl
