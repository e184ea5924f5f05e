#include "manager/mpiexec/cli/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/config/config_error.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

constexpr std::size_t kMostFileBytes = std::size_t{16} << 20;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

}  // namespace

std::string read_text_file(const std::string& path, std::string_view what) {
  std::ifstream file(to_path(path), std::ios::binary);
  std::string text;
  for (std::array<char, 4096> block{}; file && text.size() <= kMostFileBytes;) {
    text.append(block.data(), static_cast<std::size_t>(file.read(block.data(), block.size()).gcount()));
  }
  if (text.size() > kMostFileBytes) throw ConfigError(fmt::format("the {} {} is larger than 16 MiB.", what, path));
  if (!file.eof()) {
    throw ConfigError(fmt::format("cannot read the {} {}: {}.", what, path, std::generic_category().message(errno)));
  }
  return text;
}

std::vector<std::string> text_lines(std::string_view text, std::string_view path) {
  if (text.find('\0') != std::string_view::npos) {
    throw ConfigError(fmt::format("{} is not plain text. If it was saved as UTF-16, save it as UTF-8.", path));
  }
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
  return lines;
}

std::vector<std::string> line_words(std::string_view line, std::string_view origin) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (const char letter : line) {
    if (quote == 0 && (letter == ' ' || letter == '\t')) {
      in_word = false;
      continue;
    }
    if (!in_word && letter == '#') break;
    if (!in_word) words.emplace_back();
    in_word = true;
    if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) throw ConfigError(fmt::format("{}: a quote is not closed.", origin));
  return words;
}

}  // namespace tessera::manager
