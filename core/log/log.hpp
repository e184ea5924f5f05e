#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "support/format.hpp"

// Lines on stderr. Each goes out in one write, so that those of different threads and ranks never mix.
namespace tessera::log {

enum class Level { error, warning, info, debug };

// Set both before starting threads. Lines start with "NAME: ". Loading settings applies log.level.
void set_name(std::string name);
void set_level(Level level);

bool enabled(Level level);
void write(Level level, std::string_view message);
void write_formatted(Level level, fmt::string_view format, fmt::format_args arguments);

template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... arguments) {
  write_formatted(Level::error, format_text(format), fmt::make_format_args(arguments...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... arguments) {
  write_formatted(Level::warning, format_text(format), fmt::make_format_args(arguments...));
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... arguments) {
  write_formatted(Level::info, format_text(format), fmt::make_format_args(arguments...));
}

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... arguments) {
  write_formatted(Level::debug, format_text(format), fmt::make_format_args(arguments...));
}

}  // namespace tessera::log
