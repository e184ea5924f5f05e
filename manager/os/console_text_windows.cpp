#include "manager/os/console_text_windows.hpp"

#include <tessera/windows.hpp>

#include <algorithm>
#include <bit>

namespace tessera::manager {
namespace {

// 0 for ASCII, 1 within a character of UTF-8, and else the length of the one that it begins.
std::size_t leading_ones(char byte) { return std::countl_one(static_cast<unsigned char>(byte)); }

// A piece may begin and end within a character.
bool may_be_utf8(std::string_view line, bool begins_piece) {
  for (int cut = 0; begins_piece && cut < 3 && !line.empty() && leading_ones(line.front()) == 1; ++cut) {
    line.remove_prefix(1);
  }
  for (std::size_t length = 1; length <= std::min<std::size_t>(line.size(), 3); ++length) {
    const std::size_t ones = leading_ones(line[line.size() - length]);
    if (ones > length) line.remove_suffix(length);
    if (ones != 1) break;
  }
  return line.empty() ||
         MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, line.data(), static_cast<int>(line.size()), nullptr, 0) > 0;
}

std::string decoded(std::string_view line, unsigned code_page) {
  const int length = static_cast<int>(line.size());
  std::wstring text(line.size(), L'\0');
  text.resize(MultiByteToWideChar(code_page, 0, line.data(), length, text.data(), length));
  return text.empty() ? std::string(line) : windows::utf8(text);
}

}  // namespace

unsigned system_code_page() {
  DWORD page = CP_UTF8;
  GetLocaleInfoW(LOCALE_SYSTEM_DEFAULT, LOCALE_IDEFAULTANSICODEPAGE | LOCALE_RETURN_NUMBER,
                 reinterpret_cast<wchar_t*>(&page), sizeof page / sizeof(wchar_t));
  return page;
}

std::string console_text(std::string_view bytes, unsigned code_page) {
  std::string text;
  while (!bytes.empty()) {
    const std::string_view line = bytes.substr(0, std::min(bytes.find('\n'), bytes.size() - 1) + 1);
    text += may_be_utf8(line, text.empty()) ? std::string(line) : decoded(line, code_page);
    bytes.remove_prefix(line.size());
  }
  return text;
}

}  // namespace tessera::manager
