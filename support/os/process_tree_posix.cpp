#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/os/process_tree.hpp"
#include "support/text.hpp"

namespace tessera {
namespace {

std::int64_t parent_of(std::int64_t process) {
  const std::string status = process_file(process, "stat");
  const std::vector<std::string> after_name = split(status.substr(status.rfind(')') + 1), ' ');
  return after_name.size() > 1 ? parse_integer(after_name[1]).value_or(0) : 0;
}

// Each thread has its own.
void add_children(std::int64_t process, std::vector<std::int64_t>& found) {
  std::error_code error;
  std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", process), error);
  for (; thread != std::filesystem::directory_iterator(); thread.increment(error)) {
    std::ifstream children(thread->path() / "children");
    for (std::int64_t child = 0; children >> child;) found.push_back(child);
  }
}

}  // namespace

std::vector<std::int64_t> ancestors() {
  std::vector<std::int64_t> found;
  for (std::int64_t process = getppid(); process > 0; process = parent_of(process)) found.push_back(process);
  return found;
}

std::vector<std::int64_t> descendants() {
  std::vector<std::int64_t> found;
  add_children(getpid(), found);
  for (std::size_t next = 0; next < found.size(); ++next) add_children(found[next], found);
  return found;
}

std::string process_file(std::int64_t process, std::string_view name) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/{}/{}", process, name)).rdbuf();
  return text.str();
}

}  // namespace tessera
