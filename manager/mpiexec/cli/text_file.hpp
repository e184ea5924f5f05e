#pragma once

#include <string>
#include <string_view>
#include <vector>

// The small files that users write for mpiexec. All faults throw ConfigError.
namespace tessera::manager {

// `what` is the kind of file, for messages.
std::string read_text_file(const std::string& path, std::string_view what);

// Every line, without its ending and without a byte order mark.
std::vector<std::string> text_lines(std::string_view text, std::string_view path);

// The words before any # comment. Quotes of either kind keep a word together; a backslash is an ordinary letter.
std::vector<std::string> line_words(std::string_view line, std::string_view origin);

}  // namespace tessera::manager
