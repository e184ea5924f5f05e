// Conversions of C strings and of lists of them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::mpi::bindings {

std::string_view to_text(const char* text, const char* name);
std::vector<std::string> to_texts(const char* const* texts, std::int64_t length, const char* name);
std::vector<std::string> to_argv(const char* const* argv);
std::vector<std::vector<std::string>> to_argvs(const char* const* const* argvs, std::int64_t length);

// Writes as much as fits together with a terminator; nothing at all if there is no room.
void put_text(char* destination, std::int64_t capacity, std::string_view text);

}  // namespace tessera::mpi::bindings
