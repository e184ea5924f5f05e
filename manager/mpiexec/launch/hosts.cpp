#include "manager/mpiexec/launch/hosts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "core/config/setting_values.hpp"
#include "manager/mpiexec/cli/text_file.hpp"
#include "support/host_ranges.hpp"
#include "support/os/host_name.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

// It has 0 slots if the text gives none.
Host parse_host(std::string_view text, std::string_view origin) {
  const bool is_counted = text.ends_with(":*");
  const NodeEntry entry = parse_node(text.substr(0, text.size() - (is_counted ? 2 : 0)), origin);
  const auto is_foreign = [](unsigned char letter) { return letter > '~' || std::strchr(",;=\"'", letter) != nullptr; };
  if (entry.host.starts_with('-') || std::ranges::any_of(entry.host, is_foreign)) {
    throw ConfigError(
        fmt::format("{}: \"{}\" is not a host name. A list is written a,b:2, and a host file has a host a line.",
                    origin, entry.host));
  }
  return {entry.host, is_counted ? Host::kCounted : entry.slots};
}

Host parse_listed_host(std::string_view text, std::string_view origin) {
  Host host = parse_host(text, origin);
  if (host.slots == 0) host.slots = 1;
  return host;
}

// 0 if it is no number of slots.
int slots_in(std::string_view text) {
  const std::int64_t slots = parse_integer(text).value_or(0);
  return slots >= 1 && slots <= kMostRanks ? static_cast<int>(slots) : 0;
}

// Takes out the spaces that people put around a colon or an equals sign, or inside a range.
std::vector<std::string> host_line_words(std::string line) {
  std::ranges::replace(line, '\t', ' ');
  std::vector<std::string> words;
  bool is_in_range = false;
  for (const std::string& word : split(line, ' ')) {
    const auto is_joint = [](char letter) { return letter == ':' || letter == '='; };
    if (!words.empty() &&
        (is_in_range || is_joint(word.front()) || (is_joint(words.back().back()) && !words.back().ends_with("::")))) {
      words.back() += word;
    } else {
      words.push_back(word);
    }
    if (const std::size_t bracket = word.find_last_of("[]"); bracket != std::string::npos)
      is_in_range = word[bracket] == '[';
  }
  return words;
}

Host parse_host_line(const std::vector<std::string>& words, const std::string& origin) {
  Host host = parse_host(words[0], origin);
  int limit = 0;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string word = lower_case(words[i]);
    const std::size_t equals = word.find('=');
    const std::string key = equals == std::string::npos ? "slots" : word.substr(0, equals);
    const bool is_limit = key == "max_slots" || key == "max-slots";
    int& field = is_limit ? limit : host.slots;
    const int number = slots_in(word.substr(equals + 1));
    if (field != 0 || number == 0 || !(is_limit || key == "slots" || key == "cpu")) {
      throw ConfigError(
          fmt::format("{}: cannot understand \"{}\". A line is HOST, HOST:SLOTS, HOST SLOTS or HOST slots=SLOTS, with "
                      "1 slot or more, and then perhaps max-slots=LIMIT.",
                      origin, words[i]));
    }
    field = number;
  }
  if (host.slots == 0) host.slots = std::max(limit, 1);
  if (limit != 0) host.max_slots = limit;
  if (host.slots > host.max_slots)
    throw ConfigError(fmt::format("{}: {} slots are more than max-slots={}.", origin, host.slots, limit));
  return host;
}

// Of a scheduler's, which always gives the number.
Host parse_host_and_slots(const std::vector<std::string>& words, std::size_t first, std::string_view origin) {
  Host host = parse_host(words[first], origin);
  host.slots = first + 1 < words.size() ? slots_in(words[first + 1]) : 0;
  if (host.slots == 0)
    throw ConfigError(fmt::format("{}: a number of slots must follow \"{}\".", origin, words[first]));
  return host;
}

template <class ParseLine>
std::vector<Host> parse_host_lines(std::string_view text, std::string_view path, ParseLine parse_line) {
  std::vector<Host> hosts;
  int number = 0;
  for (const std::string& line : text_lines(without_invisibles(std::string(text)), path)) {
    ++number;
    std::vector<std::string> words = host_line_words(line.substr(0, line.find('#')));
    if (words.empty()) continue;
    const std::string origin = fmt::format("{}:{}", path, number);
    const bool has_range = words[0].find('[') != std::string::npos;
    const std::vector<std::string> names = has_range ? expand_hosts(words[0], origin) : std::vector{words[0]};
    if (names.size() > 1 && hosts.size() + names.size() > kMostRangedHosts)
      throw ConfigError(fmt::format("{}: this makes a list of more than {} hosts.", origin, kMostRangedHosts));
    for (const std::string& name : names) {
      words[0] = name;
      hosts.push_back(parse_line(words, origin));
    }
  }
  if (hosts.empty()) throw ConfigError(fmt::format("the host file {} names no host.", path));
  return hosts;
}

[[noreturn]] void reject_slurm(std::string_view text) {
  throw ConfigError(fmt::format("cannot understand Slurm's description of the allocation: \"{}\".", text));
}

}  // namespace

std::vector<Host> parse_host_list(std::string_view text, std::string_view origin) {
  if (text.find_first_of("/\\") != std::string_view::npos)
    throw ConfigError(fmt::format("{} takes names of hosts, as in a,b:2. A file of them goes with -f FILE.", origin));
  std::vector<Host> hosts;
  for (const std::string& item : expand_hosts(text, origin)) hosts.push_back(parse_listed_host(item, origin));
  if (hosts.empty()) throw ConfigError(fmt::format("{} names no host.", origin));
  return hosts;
}

std::vector<Host> parse_host_file(std::string_view text, std::string_view path) {
  return parse_host_lines(text, path, parse_host_line);
}

std::vector<Host> parse_grid_engine_hosts(std::string_view text, std::string_view path) {
  return parse_host_lines(text, path, [](const std::vector<std::string>& words, const std::string& origin) {
    return parse_host_and_slots(words, 0, origin);
  });
}

std::vector<Host> parse_lsf_hosts(std::string_view text) {
  const std::vector<std::string> words = host_line_words(std::string(text));
  std::vector<Host> hosts;
  for (std::size_t first = 0; first < words.size(); first += 2)
    hosts.push_back(parse_host_and_slots(words, first, "LSB_MCPU_HOSTS"));
  if (hosts.empty()) throw ConfigError("LSB_MCPU_HOSTS names no host.");
  return hosts;
}

bool names_this_machine(std::string_view name) {
  const std::string given = lower_case(name);
  const std::string own = lower_case(host_name());
  return given == "localhost" || given == own || given.starts_with(own + '.') || own.starts_with(given + '.');
}

std::vector<Host> parse_slurm_hosts(std::string_view names, std::string_view counts) {
  std::vector<Host> hosts = parse_host_list(names, "Slurm's node list");
  auto host = hosts.begin();
  for (const std::string& item : split(counts, ',')) {
    const std::size_t open = item.find("(x");
    const std::int64_t slots = parse_integer(item.substr(0, open)).value_or(0);
    const std::int64_t repeats =
        open == std::string::npos ? 1 : parse_integer(item.substr(open + 2, item.size() - open - 3)).value_or(0);
    if (slots < 1 || slots > kMostRanks || repeats < 1 || repeats > hosts.end() - host) reject_slurm(counts);
    for (std::int64_t i = 0; i < repeats; ++i) (host++)->slots = static_cast<int>(slots);
  }
  return hosts;
}

}  // namespace tessera::manager
