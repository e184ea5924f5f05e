#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tessera::bootstrap_pmi1 {

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  throw std::runtime_error(fmt::format(format, arguments...));
}

// The byte stream to whatever started this rank, which PMI_FD names. Failures throw.
class Channel {
 public:
  // Takes the stream for this process alone: a program that the rank starts from now on is a job of its own, and
  // finds kInsideRankVariable set. Null if this process is no rank.
  static std::unique_ptr<Channel> take();

  explicit Channel(std::intptr_t handle) : handle_(handle) {}
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  void write(std::string_view text) const;
  // Blocks until there is some text. Empty at the end.
  std::string read() const;
  bool is_readable() const;
  // Ready when it is readable, or -1 if the system cannot wait for that.
  std::intptr_t wait_handle() const;
  // Of the process that made the stream, if the system tells and this process can see it.
  std::optional<std::int64_t> process_id() const;

 private:
  std::intptr_t handle_;
};

}  // namespace tessera::bootstrap_pmi1
