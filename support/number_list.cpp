#include "support/number_list.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace tessera {

std::optional<std::vector<std::uint32_t>> parse_number_list(std::string_view text, std::uint32_t largest) {
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges;
  for (const std::string& range : split(text, ',')) {
    const std::size_t dash = range.find('-');
    const std::int64_t first = parse_integer(range.substr(0, dash)).value_or(-1);
    const std::int64_t last = dash == std::string::npos ? first : parse_integer(range.substr(dash + 1)).value_or(-1);
    if (first < 0 || last < first || last > largest) return std::nullopt;
    ranges.emplace_back(first, last);
  }
  if (ranges.empty()) return std::nullopt;
  std::ranges::sort(ranges);
  std::vector<std::uint32_t> numbers;
  std::int64_t next = 0;
  for (const auto& [first, last] : ranges) {
    for (next = std::max(next, first); next <= last; ++next) numbers.push_back(static_cast<std::uint32_t>(next));
  }
  return numbers;
}

std::string format_number_list(const std::vector<std::uint32_t>& numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges.push_back(std::to_string(numbers[first]) + (first == last ? "" : '-' + std::to_string(numbers[last])));
  }
  return join(ranges, ",");
}

}  // namespace tessera
