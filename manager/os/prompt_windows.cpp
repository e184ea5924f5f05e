#include <tessera/windows.hpp>

#include <cstdio>

#include "manager/os/prompt.hpp"

namespace tessera::manager {
namespace {

HANDLE keyboard() { return GetStdHandle(STD_INPUT_HANDLE); }

// Ctrl-C leaves the console as it was, too.
class HiddenTyping {
 public:
  HiddenTyping() {
    GetConsoleMode(keyboard(), &mode_);
    SetConsoleCtrlHandler(restore, TRUE);
    SetConsoleMode(keyboard(), mode_ & ~DWORD{ENABLE_ECHO_INPUT});
  }
  HiddenTyping(const HiddenTyping&) = delete;
  HiddenTyping& operator=(const HiddenTyping&) = delete;
  ~HiddenTyping() {
    restore(0);
    SetConsoleCtrlHandler(restore, FALSE);
    std::fputc('\n', stderr);
  }

 private:
  static BOOL WINAPI restore(DWORD /*event*/) {
    SetConsoleMode(keyboard(), mode_);
    return FALSE;
  }

  static inline DWORD mode_ = 0;
};

}  // namespace

bool can_prompt() {
  DWORD mode = 0;
  return GetConsoleMode(keyboard(), &mode) != 0;
}

std::optional<std::string> prompt(std::string_view question) {
  std::fwrite(question.data(), 1, question.size(), stderr);
  std::fflush(stderr);
  std::wstring line;
  wchar_t typed = 0;
  for (DWORD count = 0; ReadConsoleW(keyboard(), &typed, 1, &count, nullptr) && count == 1;) {
    if (typed == L'\n') return windows::utf8(line);
    if (typed != L'\r') line += typed;
  }
  return std::nullopt;
}

std::optional<std::string> prompt_for_secret(std::string_view question) {
  const HiddenTyping hidden;
  return prompt(question);
}

}  // namespace tessera::manager
