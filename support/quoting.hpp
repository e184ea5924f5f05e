#pragma once

#include <string>
#include <string_view>

// Users' text, made fit for a file format. Link tessera-json.
namespace tessera {

// Without the bytes that are not UTF-8, which neither JSON nor HTML may hold.
std::string valid_utf8(std::string_view text);

// In double quotes, with the escapes that JSON and YAML share.
std::string quote(std::string_view text);

}  // namespace tessera
