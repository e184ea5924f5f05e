#include "core/config/setting_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <stdexcept>

#include "support/host_ranges.hpp"
#include "support/os/environment.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"

namespace tessera {
namespace {

constexpr std::int64_t kMaxPort = 65535;
constexpr std::int64_t kMaxSlots = 1'000'000;

std::optional<std::int64_t> number_up_to(std::string_view text, std::int64_t most, std::int64_t least = 0) {
  const auto number = parse_integer(trim(text));
  return number && *number >= least && *number <= most ? number : std::nullopt;
}

std::optional<std::int64_t> parse_boolean(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return 1;
  if (word == "false" || word == "no" || word == "off" || word == "0") return 0;
  return std::nullopt;
}

std::optional<std::int64_t> parse_bytes(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string unit = lower_case(trim(text.substr(digits)));
  int shift = 0;
  if (!unit.empty() && unit != "b") {
    const std::size_t power = std::string_view("kmg").find(unit[0]);
    if (power == std::string_view::npos || (unit.size() > 1 && unit.substr(1) != "ib")) return std::nullopt;
    shift = 10 * static_cast<int>(power + 1);
  }
  const auto count = number_up_to(text.substr(0, digits), std::numeric_limits<std::int64_t>::max() >> shift);
  return count ? std::optional(*count << shift) : std::nullopt;
}

std::optional<std::string> normal_port_range(std::string_view text) {
  if (lower_case(text) == "any") return "any";
  const std::size_t dash = text.find('-');
  const auto first = number_up_to(text.substr(0, dash), kMaxPort, 1);
  if (!first) return std::nullopt;
  if (dash == std::string_view::npos) return std::to_string(*first);
  const auto last = number_up_to(text.substr(dash + 1), kMaxPort, *first);
  if (!last) return std::nullopt;
  return fmt::format("{}-{}", *first, *last);
}

bool is_in_one_pair_of_brackets(std::string_view text) {
  int depth = 0;
  for (std::size_t place = 0; place < text.size(); ++place) {
    if (text[place] == '[') ++depth;
    if (text[place] == ']') --depth;
    if (depth <= 0) return place > 0 && place + 1 == text.size();
  }
  return false;
}

std::string normal_list(std::string_view text) {
  // People copy a list from the file to the command line, brackets and all.
  if (is_in_one_pair_of_brackets(text)) text = text.substr(1, text.size() - 2);
  std::vector<std::string> items = split(text, ',');
  for (std::string& item : items) item = with_home_folder(item);
  return join(items, ",");
}

std::string expected_number(const Setting& setting) {
  const std::string_view unit = setting.spec->unit != nullptr ? setting.spec->unit : "";
  if (unit.empty()) return "a whole number that is not negative";
  return fmt::format("a whole number of {}, written without the unit and not negative", unit);
}

std::int64_t index_of_choice(const Setting& setting) {
  const std::vector<std::string> names = split(setting.spec->unit, ',');
  const auto found = std::ranges::find(names, lower_case(setting.text));
  if (found == names.end()) {
    throw ConfigError(fmt::format("{}: {} must be one of {}, not \"{}\".{}", setting.origin, setting.name,
                                  join(names, ", "), setting.text, did_you_mean(setting.text, names)));
  }
  return found - names.begin();
}

}  // namespace

std::string with_home_folder(std::string_view text) {
  const std::optional<std::string> home = text.starts_with("~/") ? home_folder() : std::nullopt;
  return home ? *home + std::string(text.substr(1)) : std::string(text);
}

void set_value(Setting& setting, std::string_view value) {
  value = trim(value);
  const auto require = [&](auto parsed, std::string_view expected) {
    if (parsed) return *parsed;
    throw ConfigError(fmt::format("{}: {} must be {}, not \"{}\".", setting.origin, setting.name, expected, value));
  };
  setting.text = value;
  switch (setting.spec->type) {
    case TESSERA_SETTING_BOOLEAN:
    case TESSERA_SETTING_GUARD:
      setting.number = require(parse_boolean(value), "true or false");
      setting.text = setting.number != 0 ? "true" : "false";
      break;
    case TESSERA_SETTING_INTEGER:
      setting.number =
          setting.name.ends_with(".port")
              ? require(number_up_to(value, kMaxPort), "a port, up to 65535")
              : require(number_up_to(value, std::numeric_limits<std::int64_t>::max()), expected_number(setting));
      break;
    case TESSERA_SETTING_BYTES:
      setting.number = require(parse_bytes(value), "a number of bytes, such as 65536, 64KiB, 48MiB or 1GiB");
      break;
    case TESSERA_SETTING_LIST:
      setting.text = normal_list(value);
      break;
    case TESSERA_SETTING_PORT_RANGE:
      setting.text = require(normal_port_range(value), "\"any\", a port or a range such as 50000-50100");
      break;
    case TESSERA_SETTING_CHOICE:
      setting.number = index_of_choice(setting);
      setting.text = lower_case(value);
      break;
    case TESSERA_SETTING_TEXT:
      setting.text = with_home_folder(value);
      break;
  }
}

NodeEntry parse_node(std::string_view text, std::string_view origin) {
  std::string_view host = text;
  std::optional<std::int64_t> slots = 0;
  const std::size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && (colon == text.find(':') || text[colon - 1] == ']')) {
    host = trim(text.substr(0, colon));
    slots = number_up_to(text.substr(colon + 1), kMaxSlots, 1);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!slots && trim(text.substr(colon + 1)).find(' ') == std::string_view::npos) {
    throw ConfigError(fmt::format("{}: the slots of node \"{}\" must be a number from 1 to {}, not \"{}\".", origin,
                                  host, kMaxSlots, text.substr(colon + 1)));
  }
  if (!slots || host.empty() || host.find_first_of(" \t\r\n[]") != std::string_view::npos) {
    throw ConfigError(
        fmt::format("{}: \"{}\" is not a node. Write HOST or HOST:SLOTS, with commas between several.", origin, text));
  }
  return {std::string(host), static_cast<int>(*slots)};
}

std::vector<std::string> expand_hosts(std::string_view text, std::string_view origin) {
  try {
    return expand_host_ranges(text);
  } catch (const std::invalid_argument& error) {
    throw ConfigError(fmt::format("{}: {}.", origin, error.what()));
  }
}

std::vector<NodeEntry> parse_nodes(std::string_view text, std::string_view origin) {
  std::vector<NodeEntry> nodes;
  for (const std::string& item : expand_hosts(text, origin)) nodes.push_back(parse_node(item, origin));
  return nodes;
}

}  // namespace tessera
