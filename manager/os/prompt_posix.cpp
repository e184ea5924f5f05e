#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "manager/os/prompt.hpp"

namespace tessera::manager {
namespace {

// Ctrl-C only interrupts the read meanwhile, and takes its course once the terminal is as it was.
class HiddenTyping {
 public:
  HiddenTyping() {
    struct sigaction note {};
    note.sa_handler = [](int) { interrupted_ = 1; };
    ::sigaction(SIGINT, &note, &on_interrupt_);
    ::tcgetattr(STDIN_FILENO, &modes_);
    termios hidden = modes_;
    hidden.c_lflag = (hidden.c_lflag & ~tcflag_t{ECHO}) | ECHONL;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &hidden);
  }
  HiddenTyping(const HiddenTyping&) = delete;
  HiddenTyping& operator=(const HiddenTyping&) = delete;
  ~HiddenTyping() {
    ::tcsetattr(STDIN_FILENO, TCSANOW, &modes_);
    ::sigaction(SIGINT, &on_interrupt_, nullptr);
    if (interrupted_ != 0) std::raise(SIGINT);
  }

 private:
  static inline volatile std::sig_atomic_t interrupted_ = 0;
  termios modes_{};
  struct sigaction on_interrupt_ {};
};

}  // namespace

bool can_prompt() { return ::isatty(STDIN_FILENO) != 0; }

std::optional<std::string> prompt(std::string_view question) {
  std::fwrite(question.data(), 1, question.size(), stderr);
  // Unbuffered, because what is typed after this line belongs to rank 0.
  std::string line;
  for (char typed = 0; ::read(STDIN_FILENO, &typed, 1) == 1; line += typed) {
    if (typed == '\n') return line;
  }
  return std::nullopt;
}

std::optional<std::string> prompt_for_secret(std::string_view question) {
  const HiddenTyping hidden;
  return prompt(question);
}

}  // namespace tessera::manager
