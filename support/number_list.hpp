#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Lists such as "0-3,8", as Linux and job scripts write processors, memory nodes and ranks.
namespace tessera {

// In rising order, each once. Nothing if the text is no such list, or goes past `largest`.
std::optional<std::vector<std::uint32_t>> parse_number_list(std::string_view text, std::uint32_t largest);

// The numbers must be in rising order.
std::string format_number_list(const std::vector<std::uint32_t>& numbers);

}  // namespace tessera
