#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "manager/smpd/state_folder.hpp"
#include "support/os/environment.hpp"
#include "support/os/host_name.hpp"

namespace tessera::manager {
namespace {

std::filesystem::path private_folder(const std::string& name) {
  std::filesystem::path folder =
      (::geteuid() == 0 ? "/var/lib/tessera/" : home_folder().value_or("") + "/.local/state/tessera/") + name;
  std::error_code shows_below;
  std::filesystem::create_directories(folder.parent_path(), shows_below);
  if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    throw std::system_error(errno, std::generic_category(), "cannot make " + folder.string());
  return folder;
}

}  // namespace

// A home may be shared by all nodes. The system's folder must outlast a change of the machine's name.
std::filesystem::path state_folder(int port) {
  return private_folder(::geteuid() == 0 ? fmt::format("smpd-{}", port) : fmt::format("smpd-{}-{}", host_name(), port));
}

std::filesystem::path key_folder() { return private_folder("keys"); }

}  // namespace tessera::manager
