#include "support/host_ranges.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <utility>

#include "support/text.hpp"

namespace tessera {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";
constexpr std::size_t kMostDigits = 18;
constexpr std::size_t kLongestRangedName = 300;  // DNS allows 253, and slots may follow
constexpr std::size_t kLongestQuotation = 60;

[[noreturn]] void reject_range(std::string_view item, std::string_view why) {
  throw std::invalid_argument(
      fmt::format("\"{}{}\" {}", item.substr(0, kLongestQuotation), item.size() > kLongestQuotation ? "..." : "", why));
}

bool is_range_number(std::string_view text) {
  return !text.empty() && text.size() <= kMostDigits && text.find_first_not_of(kDecimalDigits) == std::string::npos;
}

// The number that is `step` after `first`, with as many digits at least.
std::string counted_from(std::string_view first, std::int64_t step) {
  return fmt::format("{:0{}}", parse_integer(first).value_or(0) + step, first.size());
}

// "01-03,7" gives 01, 02, 03 and 7.
std::vector<std::string> numbers_in(std::string_view ranges, std::size_t most, std::string_view item) {
  std::vector<std::string> numbers;
  for (const std::string& range : split(ranges, ',')) {
    const std::size_t dash = range.find('-');
    const std::string_view first = trim(std::string_view(range).substr(0, dash));
    const std::string_view last = dash == std::string::npos ? first : trim(std::string_view(range).substr(dash + 1));
    if (!is_range_number(first) || !is_range_number(last))
      reject_range(item, "is not a range of hosts. Between the brackets go numbers, as in pc[01-03,07]");
    const std::int64_t steps = parse_integer(last).value_or(0) - parse_integer(first).value_or(0);
    if (steps < 0) reject_range(item, fmt::format("counts backwards. Write {}-{}", last, first));
    if (static_cast<std::size_t>(steps) + numbers.size() >= most)
      reject_range(item, fmt::format("makes a list of more than {} hosts", kMostRangedHosts));
    for (std::int64_t step = 0; step <= steps; ++step) numbers.push_back(counted_from(first, step));
  }
  if (numbers.empty()) reject_range(item, "has no number between its brackets. Write a range as in pc[01-03,07]");
  return numbers;
}

bool is_bracketed_address(std::string_view item) {
  const std::size_t close = item.find(']');
  return item.starts_with('[') && close != std::string::npos && item.find_first_not_of("0123456789-, ", 1) < close;
}

std::vector<std::string> names_in(std::string_view item, std::size_t most) {
  if (is_bracketed_address(item)) return {std::string(item)};
  std::vector<std::string> names{""};
  for (std::string_view rest = item;;) {
    const std::size_t open = rest.find_first_of("[]");
    const std::string_view fixed = rest.substr(0, open);
    if (rest.size() != item.size() && names.back().size() + fixed.size() > kLongestRangedName)
      reject_range(item, "is too long for the name of a host");
    for (std::string& name : names) name += fixed;
    if (open == std::string::npos) return names;
    const std::size_t close = rest.find(']');
    if (close == std::string::npos || close == open)
      reject_range(item, "lacks a bracket. Write a range as in pc[01-03,07], with no space in it");
    if (names.back().size() > kLongestRangedName) reject_range(item, "is too long for the name of a host");
    const auto numbers = numbers_in(rest.substr(open + 1, close - open - 1), most / names.size(), item);
    for (const std::string& start : std::exchange(names, {})) {
      for (const std::string& number : numbers) names.push_back(start + number);
    }
    rest.remove_prefix(close + 1);
  }
}

std::size_t end_of_item(std::string_view text) {
  bool is_inside = false;
  for (std::size_t place = 0; place < text.size(); ++place) {
    if (text[place] == ',' && !is_inside) return place;
    if (text[place] == '[' || text[place] == ']') is_inside = text[place] == '[';
  }
  return text.size();
}

// What stands around the number by which the names of a range differ.
struct NamePattern {
  std::string_view before;
  std::string_view after;

  std::optional<std::string_view> number_in(std::string_view name) const {
    if (name.size() <= before.size() + after.size() || !name.starts_with(before) || !name.ends_with(after))
      return std::nullopt;
    const std::string_view number = name.substr(before.size(), name.size() - before.size() - after.size());
    return is_range_number(number) ? std::optional(number) : std::nullopt;
  }
};

std::optional<NamePattern> pattern_of(std::string_view name, std::string_view next) {
  const auto common = static_cast<std::size_t>(std::ranges::mismatch(name, next).in1 - name.begin());
  const std::size_t start = name.substr(0, common).find_last_not_of(kDecimalDigits) + 1;
  const std::size_t end = std::min(name.find_first_not_of(kDecimalDigits, start), name.size());
  const NamePattern pattern{name.substr(0, start), name.substr(end)};
  // After a colon come slots, or the rest of an IPv6 address.
  if (pattern.before.find_first_of(":[") != std::string::npos || name.size() + kMostDigits > kLongestRangedName)
    return std::nullopt;
  return pattern.number_in(name) && pattern.number_in(next) ? std::optional(pattern) : std::nullopt;
}

std::string ranges_of(const std::vector<std::string_view>& numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() &&
           numbers[last + 1] == counted_from(numbers[first], static_cast<std::int64_t>(last + 1 - first)))
      ++last;
    ranges.push_back(first == last ? std::string(numbers[first]) : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return join(ranges, ",");
}

}  // namespace

std::vector<std::string> expand_host_ranges(std::string_view text) {
  std::vector<std::string> names;
  while (!text.empty()) {
    const std::size_t end = end_of_item(text);
    if (const std::string_view item = trim(text.substr(0, end)); !item.empty()) {
      const std::size_t room = kMostRangedHosts - std::min(names.size(), kMostRangedHosts);
      for (std::string& name : names_in(item, room)) names.push_back(std::move(name));
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return names;
}

std::string compress_host_names(const std::vector<std::string>& names) {
  std::vector<std::string> items;
  const std::size_t ranged = std::min(names.size(), kMostRangedHosts);
  for (std::size_t next = 0; next < names.size();) {
    const auto pattern = next + 1 < ranged ? pattern_of(names[next], names[next + 1]) : std::nullopt;
    if (!pattern) {
      items.push_back(names[next++]);
      continue;
    }
    std::vector<std::string_view> numbers;
    for (; next < ranged; ++next) {
      const auto number = pattern->number_in(names[next]);
      if (!number) break;
      numbers.push_back(*number);
    }
    items.push_back(fmt::format("{}[{}]{}", pattern->before, ranges_of(numbers), pattern->after));
  }
  return join(items, ",");
}

}  // namespace tessera
