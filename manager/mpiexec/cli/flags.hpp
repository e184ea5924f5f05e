#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "manager/mpiexec/cli/options.hpp"

// Every flag of mpiexec: its names, its help and what it does. Bad values throw ConfigError.
namespace tessera::manager {

// One appearance of a flag.
struct FlagUse {
  Options& options;
  SectionOptions& section;
  std::string flag;  // as typed
  const std::vector<std::string>& values;
};

struct Flag {
  const char* names;   // joined by commas
  const char* values;  // a word for each, for the help
  const char* help;    // null for one that is accepted only because other MPIs have it
  void (*apply)(const FlagUse& use);
  // For a flag whose form varies: how many of the words that follow it are its values.
  std::size_t (*count_values)(std::span<const std::string> following) = nullptr;
};

struct FlagGroup {
  const char* title;  // null for a group that the help leaves out
  std::span<const Flag> flags;
};

std::span<const FlagGroup> flag_groups();

double parse_timeout(std::string_view text, std::string_view origin);

}  // namespace tessera::manager
