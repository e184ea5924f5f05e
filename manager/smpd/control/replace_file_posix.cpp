#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "manager/io/handle.hpp"
#include "manager/smpd/control/replace_file.hpp"

namespace tessera::manager {

void replace_file(const std::string& path, const std::string& text, Readers readers) {
  const std::filesystem::path target = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  std::error_code shows_below;
  std::filesystem::create_directories(target.parent_path(), shows_below);
  struct stat old {};
  const bool existed = ::stat(target.c_str(), &old) == 0;
  const mode_t for_others = readers == Readers::everybody ? S_IRGRP | S_IROTH : 0;
  const mode_t mode = existed ? old.st_mode & ACCESSPERMS : S_IRUSR | S_IWUSR | for_others;

  std::string draft = target.string() + ".XXXXXX";
  const int file = ::mkostemp(draft.data(), O_CLOEXEC);
  const Handle owner(file);
  if (file >= 0) errno = ENOSPC;  // a short write sets none
  if (file >= 0 && ::write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size()) &&
      (!existed || ::fchown(file, old.st_uid, old.st_gid) == 0) && ::fchmod(file, mode) == 0 && ::fsync(file) == 0 &&
      std::rename(draft.c_str(), target.c_str()) == 0) {
    return;
  }
  const int error = errno;
  if (file >= 0) std::remove(draft.c_str());
  throw std::system_error(error, std::generic_category(), "cannot write " + path);
}

}  // namespace tessera::manager
