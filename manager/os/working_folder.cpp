#include "manager/os/working_folder.hpp"

#include <filesystem>
#include <system_error>

#include "support/os/environment.hpp"
#include "support/paths.hpp"

namespace tessera::manager {

std::string working_folder() {
  std::error_code error;
  std::string named = environment_variable("PWD").value_or("");
  if (to_path(named).is_absolute() && std::filesystem::equivalent(to_path(named), ".", error)) return named;
  const std::filesystem::path real = std::filesystem::current_path(error);
  if (error) throw std::system_error(error, "cannot tell the working folder");
  return to_utf8(real);
}

}  // namespace tessera::manager
