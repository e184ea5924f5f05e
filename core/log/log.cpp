#include "core/log/log.hpp"

#include <atomic>
#include <cstdio>

namespace tessera::log {
namespace {

std::atomic<Level> threshold = Level::warning;

std::string& name() {
  static std::string name = "tessera";
  return name;
}

}  // namespace

void set_name(std::string new_name) { name() = std::move(new_name); }
void set_level(Level level) { threshold = level; }
bool enabled(Level level) { return level <= threshold; }

void write(Level level, std::string_view message) {
  if (!enabled(level)) return;
  const std::string line = fmt::format("{}: {}{}\n", name(), level == Level::warning ? "warning: " : "", message);
  std::fwrite(line.data(), 1, line.size(), stderr);
  std::fflush(stderr);
}

void write_formatted(Level level, fmt::string_view format, fmt::format_args arguments) {
  if (enabled(level)) write(level, fmt::vformat(format, arguments));
}

}  // namespace tessera::log
