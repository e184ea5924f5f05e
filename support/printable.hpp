#pragma once

#include <string>
#include <string_view>

namespace tessera {

// With '?' for each control character, by which somebody else's text could steer a terminal or forge a line of a log.
inline std::string printable(std::string_view text) {
  std::string plain(text);
  for (char& character : plain) {
    if (static_cast<unsigned char>(character) < ' ' || character == '\x7f') character = '?';
  }
  return plain;
}

}  // namespace tessera
