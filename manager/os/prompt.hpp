#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tessera::manager {

// Whether stdin is a terminal, at which somebody can be asked.
bool can_prompt();

// Asks on stderr and reads one line from that terminal. Nothing if its input ends first.
std::optional<std::string> prompt(std::string_view question);
// The same, without showing what is typed.
std::optional<std::string> prompt_for_secret(std::string_view question);

}  // namespace tessera::manager
