#include <filesystem>

#include "manager/os/folder_check.hpp"

namespace tessera::manager {

std::error_code check_folder(const std::string& folder) {
  std::error_code error;
  // The dot takes the right to enter it.
  if (std::filesystem::is_directory(std::filesystem::path(folder) / ".", error) || error) return error;
  return std::make_error_code(std::errc::not_a_directory);
}

}  // namespace tessera::manager
