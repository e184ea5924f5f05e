#include <fmt/format.h>
#include <link.h>
#include <sys/stat.h>

#include <deque>

#include "manager/smpd/control/trusted_installation.hpp"

namespace tessera::manager {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;  // as in the kernel

// An access list that lets anybody else write shows in the group's bits.
std::optional<std::string> weakness_of(const fs::path& path, bool is_on_the_way) {
  struct stat facts {};
  if (::lstat(path.c_str(), &facts) != 0) return fmt::format("{} cannot be examined", path.string());
  if (facts.st_uid != 0) return fmt::format("{} belongs to user {}", path.string(), facts.st_uid);
  // In a sticky folder nobody can replace what root has put there.
  if (S_ISLNK(facts.st_mode) || (is_on_the_way && (facts.st_mode & S_ISVTX) != 0)) return std::nullopt;
  if ((facts.st_mode & S_IWOTH) != 0) return fmt::format("{} is writable by everybody", path.string());
  if ((facts.st_mode & S_IWGRP) != 0) return fmt::format("{} is writable by its group", path.string());
  return std::nullopt;
}

}  // namespace

// Follows the path as the kernel does, since the folders that hold its links count too.
std::optional<std::string> path_weakness(const fs::path& path) {
  std::deque<fs::path> rest(path.begin(), path.end());
  fs::path reached = "/";
  for (int links = 0; !rest.empty();) {
    const fs::path next = (reached / rest.front()).lexically_normal();
    rest.pop_front();
    std::error_code unknown;
    const fs::file_status status = fs::symlink_status(next, unknown);
    if (status.type() == fs::file_type::not_found) break;
    if (auto weakness = weakness_of(next, true)) return weakness;
    if (!fs::is_symlink(status)) {
      reached = next;
      continue;
    }
    if (++links > kMostLinks) return fmt::format("{} is a loop of links", next.string());
    const fs::path target = fs::read_symlink(next);
    rest.insert(rest.begin(), target.begin(), target.end());
  }
  return weakness_of(reached, false);
}

std::vector<fs::path> loaded_libraries() {
  std::vector<fs::path> libraries;
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* found) {
        const fs::path file = module->dlpi_name;
        if (file.has_parent_path()) static_cast<std::vector<fs::path>*>(found)->push_back(fs::absolute(file));
        return 0;
      },
      &libraries);
  return libraries;
}

}  // namespace tessera::manager
