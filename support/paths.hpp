#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tessera {

// Our texts are UTF-8, which on Windows is not what a path takes a plain string for.
inline std::filesystem::path to_path(std::string_view utf8) { return std::u8string(utf8.begin(), utf8.end()); }

inline std::string to_utf8(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

// GCC's library takes \\server\share for a folder on the current drive, so the two functions below stand in for its
// operator/ and absolute wherever a user's path may come.
inline bool is_network_path(std::string_view path) {
  return std::filesystem::path::preferred_separator == '\\' && (path.starts_with("\\\\") || path.starts_with("//"));
}

inline std::string path_from(std::string_view base, std::string_view path) {
  return is_network_path(path) ? std::string(path) : to_utf8(to_path(base) / to_path(path));
}

inline std::string absolute_path(std::string_view path) {
  return is_network_path(path) ? std::string(path) : to_utf8(std::filesystem::absolute(to_path(path)));
}

}  // namespace tessera
