#include "exit_cause.hpp"

#include <array>
#include <cstdio>

namespace tessera::winsvc {
namespace {

constexpr int kCannotLoad = 127;
constexpr int kIllegal = 128 + 4;
constexpr int kTrapped = 128 + 5;
constexpr int kAborted = 128 + 6;
constexpr int kBusError = 128 + 7;
constexpr int kArithmetic = 128 + 8;
constexpr int kBadAddress = 128 + 11;

struct Known {
  std::uint32_t code;
  int status;
  const char* words;
};

constexpr std::array kKnown{
    Known{0x80000003, kTrapped, "a breakpoint"},
    Known{0xC0000005, kBadAddress, "an access violation"},
    Known{0xC0000006, kBusError, "a page that could not be read"},
    Known{0xC0000017, kAborted, "a lack of memory"},
    Known{0xC000001D, kIllegal, "an illegal instruction"},
    Known{0xC000007B, kCannotLoad, "the loader: a 32-bit file and a 64-bit one do not go together"},
    Known{0xC000008E, kArithmetic, "a floating-point division by zero"},
    Known{0xC0000090, kArithmetic, "an invalid floating-point operation"},
    Known{0xC0000091, kArithmetic, "a floating-point overflow"},
    Known{0xC0000094, kArithmetic, "an integer division by zero"},
    Known{0xC0000095, kArithmetic, "an integer overflow"},
    Known{0xC0000096, kIllegal, "a privileged instruction"},
    Known{0xC00000FD, kBadAddress, "a stack overflow"},
    Known{0xC0000135, kCannotLoad, "the loader: a DLL was not found"},
    Known{0xC0000139, kCannotLoad, "the loader: a DLL lacks a function that it needs"},
    Known{0xC000013A, kInterrupted, "Ctrl-C"},
    Known{0xC0000142, kCannotLoad, "the loader: a DLL failed to start"},
    Known{0xC0000374, kAborted, "a corrupted heap"},
    Known{0xC0000409, kAborted, "abort or a failed safety check"},
    Known{0xE06D7363, kAborted, "an uncaught C++ exception"},
};

std::string with_code(const char* words, std::uint32_t code) {
  std::array<char, 96> text{};
  std::snprintf(text.data(), text.size(), "%s (0x%08X)", words, code);
  return text.data();
}

}  // namespace

ExitCause explain_exit_code(std::uint32_t code) {
  for (const Known& known : kKnown) {
    if (known.code == code) return {known.status, with_code(known.words, code)};
  }
  if (code >> 28 == 0xC) return {kAborted, with_code("an exception", code)};
  return {static_cast<std::int32_t>(code), ""};
}

}  // namespace tessera::winsvc
