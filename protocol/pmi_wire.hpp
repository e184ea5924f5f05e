#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// PMI-1, the protocol between a rank and whatever started it: lines such as "cmd=get kvsname=job key=address".
namespace tessera::pmi {

constexpr std::size_t kMaxKvsName = 256;
constexpr std::size_t kMaxKey = 64;
constexpr std::size_t kMaxValue = 1024;
constexpr std::size_t kMaxLine = 16384;

// A key of `init`, by which our agent tells our library from others.
constexpr std::string_view kOwnLibraryKey = "tessera";

// Our own additions, for sessions: a key of `init`, and two commands.
constexpr std::string_view kSessionKey = "session";
constexpr std::string_view kAnnounce = "announce";
constexpr std::string_view kSubscribe = "subscribe";

class Message {
 public:
  explicit Message(std::string_view command) : command_(command) {}

  // Nothing unless the line, with or without its newline, starts with "cmd=" and is at most kMaxLine long.
  static std::optional<Message> parse(std::string_view line);

  // A value may hold no space or newline: see percent_encode.
  Message& add(std::string_view key, std::string_view value);
  Message& add(std::string_view key, std::int64_t value);

  const std::string& command() const { return command_; }
  std::optional<std::string_view> text(std::string_view key) const;
  std::optional<std::int64_t> number(std::string_view key) const;

  // Ends with a newline.
  std::string line() const;

 private:
  std::string command_;
  std::vector<std::pair<std::string, std::string>> fields_;
};

// Makes any bytes fit for a value. Decoding keeps a stray '%' as it is.
std::string percent_encode(std::string_view bytes);
std::string percent_decode(std::string_view text);

}  // namespace tessera::pmi
