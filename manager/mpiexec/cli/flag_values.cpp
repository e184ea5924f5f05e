#include "manager/mpiexec/cli/flag_values.hpp"

#include "support/number_list.hpp"

namespace tessera::manager {

int number(Use use, std::string_view text, int least, int most) {
  const std::optional<std::int64_t> value = parse_integer(text);
  if (!value || *value < least || *value > most) {
    throw ConfigError(fmt::format("{} needs a number from {} to {}, not \"{}\".", use.flag, least, most, text));
  }
  return static_cast<int>(*value);
}

int count(Use use) { return number(use, use.values[0], 1, kMostRanks); }

std::size_t count_optional_number(std::span<const std::string> following) {
  // A lone number is the program.
  return following.size() > 1 && parse_integer(following[0]) ? 1 : 0;
}

std::vector<std::uint32_t> number_list(Use use, std::string_view text, std::uint32_t largest) {
  if (auto numbers = parse_number_list(text, largest)) return std::move(*numbers);
  throw ConfigError(
      fmt::format("{} needs a list such as 0,2-5, of numbers up to {}, not \"{}\".", use.flag, largest, text));
}

}  // namespace tessera::manager
