#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.hpp"

namespace tessera {

// What an mpich.yaml assigns. All throw ConfigError, naming the file and the line.
std::vector<Assignment> read_settings_file(const std::string& path);
std::vector<Assignment> parse_settings_file(const std::string& text, const std::string& path);
std::string read_settings_text(const std::string& path);

// Of a text that can be parsed, but is unlikely to mean what was meant: the file, the line and the remedy.
std::optional<std::string> slip_in_settings_file(const std::string& text, const std::string& path);

// A file's path, a newline, and the text to read in that file's place. Through it, the ranks on a node whose settings
// hold a mistake get the last good ones.
constexpr const char* kStandInVariable = "MPI_NODE_SETTINGS";

}  // namespace tessera
