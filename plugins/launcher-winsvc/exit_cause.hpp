#pragma once

#include <cstdint>
#include <string>

namespace tessera::winsvc {

inline constexpr int kInterrupted = 128 + 2;

struct ExitCause {
  std::int32_t status;
  std::string words;  // empty if the program chose its exit code
};

// A crash gets the status that it would have on Linux, so that scripts see the same on both systems.
ExitCause explain_exit_code(std::uint32_t code);

}  // namespace tessera::winsvc
