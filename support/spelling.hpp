#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tessera {

// The known name that `typed` is most likely a slip for, if any is near enough.
std::optional<std::string> nearest_name(std::string_view typed, const std::vector<std::string>& known);

// ` Did you mean "tcp"?`, with its leading space, or nothing.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& known);

}  // namespace tessera
