#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "manager/os/system.hpp"

namespace tessera::manager {

std::optional<std::string> runnable_file(const std::string& path) {
  struct stat facts {};
  if (::stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode) || ::access(path.c_str(), X_OK) != 0) return {};
  return path;
}

void set_own_variable(const char* name, const std::string& value) { ::setenv(name, value.c_str(), 1); }

}  // namespace tessera::manager
