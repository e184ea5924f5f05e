#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tessera {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

// No-break spaces, as pasted from a web page, become spaces. Byte order marks, which joining files leaves anywhere, go.
std::string without_invisibles(std::string text);

// The trimmed pieces between separators, without the empty ones.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& items, std::string_view separator);

// Nothing unless the whole text is one decimal number.
std::optional<std::int64_t> parse_integer(std::string_view text);

}  // namespace tessera
