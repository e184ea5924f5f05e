#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "tools/mpictl/check/inspection.hpp"

namespace tessera::mpictl {

std::int64_t own_user_number() { return ::geteuid(); }

FolderView view_folder(const std::string& folder, const std::string& entry) {
  struct stat status {};
  // The dot takes the right to enter it.
  if (::stat((folder + "/.").c_str(), &status) != 0) return {.error = std::generic_category().message(errno)};
  FolderView view{.has_entry = ::lstat((folder + '/' + entry).c_str(), &status) == 0,
                  .is_writable = ::access(folder.c_str(), W_OK) == 0};
  if (view.has_entry) view.entry_owner = status.st_uid;
  struct statvfs mount {};
  view.runs_programs = ::statvfs(folder.c_str(), &mount) != 0 || (mount.f_flag & ST_NOEXEC) == 0;
  return view;
}

}  // namespace tessera::mpictl
