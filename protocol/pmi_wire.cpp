#include "protocol/pmi_wire.hpp"

#include <fmt/format.h>

#include <charconv>

#include "support/text.hpp"

namespace tessera::pmi {

std::optional<Message> Message::parse(std::string_view line) {
  constexpr std::string_view kStart = "cmd=";
  if (line.size() > kMaxLine) return std::nullopt;
  const std::vector<std::string> words = split(line, ' ');
  if (words.empty() || !words[0].starts_with(kStart) || words[0] == kStart) return std::nullopt;

  Message message(words[0].substr(kStart.size()));
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (const std::size_t equals = word.find('='); equals != std::string_view::npos) {
      message.add(word.substr(0, equals), word.substr(equals + 1));
    } else if (!message.fields_.empty()) {
      // Other launchers put spaces in their "msg" field.
      message.fields_.back().second.append(" ").append(word);
    }
  }
  return message;
}

Message& Message::add(std::string_view key, std::string_view value) {
  fields_.emplace_back(key, value);
  return *this;
}

Message& Message::add(std::string_view key, std::int64_t value) { return add(key, std::to_string(value)); }

std::optional<std::string_view> Message::text(std::string_view key) const {
  for (const auto& [name, value] : fields_) {
    if (name == key) return value;
  }
  return std::nullopt;
}

std::optional<std::int64_t> Message::number(std::string_view key) const {
  const auto value = text(key);
  return value ? parse_integer(*value) : std::nullopt;
}

std::string Message::line() const {
  std::string line = "cmd=" + command_;
  for (const auto& [name, value] : fields_) line.append(" ").append(name).append("=").append(value);
  return line + '\n';
}

std::string percent_encode(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte <= ' ' || byte > '~' || c == '%' || c == '=' || c == ';') {
      text += fmt::format("%{:02X}", byte);
    } else {
      text += c;
    }
  }
  return text;
}

std::string percent_decode(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      bytes += static_cast<char>(byte);
      i += 2;
    } else {
      bytes += text[i];
    }
  }
  return bytes;
}

}  // namespace tessera::pmi
