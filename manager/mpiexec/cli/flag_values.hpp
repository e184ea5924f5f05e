#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "manager/mpiexec/cli/flags.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"

// Reading the values of flags. All throw ConfigError, and name the flag.
namespace tessera::manager {

using Use = const FlagUse&;

int number(Use use, std::string_view text, int least, int most);
// The flag's value, as a number of ranks or CPUs.
int count(Use use);
// For Flag::count_values.
std::size_t count_optional_number(std::span<const std::string> following);
// "0-3,8"
std::vector<std::uint32_t> number_list(Use use, std::string_view text, std::uint32_t largest);

template <class Value>
Value choice(Use use, std::string_view text, std::initializer_list<std::pair<const char*, Value>> choices) {
  std::vector<std::string> names;
  for (const auto& [name, value] : choices) {
    if (lower_case(text) == name) return value;
    names.emplace_back(name);
  }
  throw ConfigError(fmt::format("{} has no choice \"{}\".{} It takes: {}.", use.flag, text, did_you_mean(text, names),
                                join(names, ", ")));
}

}  // namespace tessera::manager
