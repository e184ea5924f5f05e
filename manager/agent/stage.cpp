#include "manager/agent/stage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <random>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "support/paths.hpp"

namespace tessera::manager {

namespace fs = std::filesystem;

void Stage::make_folder() {
  std::random_device entropy;
  const fs::path folder = fs::temp_directory_path() / fmt::format("tessera-stage-{:08x}{:08x}", entropy(), entropy());
  std::error_code error;
  if (!fs::create_directory(folder, error)) throw std::system_error(error, "cannot make " + to_utf8(folder));
  folder_ = to_utf8(folder);
  fs::permissions(folder, fs::perms::owner_all);
}

void Stage::store(const StagePiece& piece) {
  const fs::path name = to_path(piece.name);
  if (name.empty() || name != name.filename()) throw std::runtime_error("a staged file's name may not hold a folder");
  if (folder_.empty()) make_folder();
  const fs::path path = to_path(folder_) / name;
  if (is_program_.emplace(piece.name, piece.is_program).second) file_ = std::ofstream(path, std::ios::binary);
  file_.write(piece.bytes.data(), std::ssize(piece.bytes));
  if (piece.is_last && file_) file_.close();
  if (!file_) throw std::system_error(errno, std::generic_category(), "cannot write " + to_utf8(path));
  // Any staged file may be a script that the program runs.
  if (piece.is_last) fs::permissions(path, fs::perms::owner_all);
}

std::string Stage::clear() {
  if (folder_.empty()) return {};
  file_.close();
  std::error_code error;
  for (const auto& [name, is_program] : std::exchange(is_program_, {}))
    fs::remove(to_path(folder_) / to_path(name), error);
  std::string folder = std::exchange(folder_, {});
  fs::remove(to_path(folder), error);
  return error ? folder : std::string();
}

bool Stage::has_other_files() const {
  return std::ranges::any_of(is_program_, [](const auto& file) { return !file.second; });
}

std::optional<std::string> Stage::copy_of_program(const std::string& as_typed) const {
  const std::string name = as_typed.substr(as_typed.find_last_of("/\\") + 1);
  const auto file = is_program_.find(name);
  if (file == is_program_.end() || !file->second) return std::nullopt;
  return to_utf8(to_path(folder_) / to_path(name));
}

}  // namespace tessera::manager
