#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>

#include "support/os/installation.hpp"
#include "support/paths.hpp"

namespace tessera {
namespace {

std::filesystem::path own_file() {
  Dl_info info;
  link_map* module = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_file), &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
  const std::filesystem::path name = module->l_name;
  if (name.empty()) return "/proc/self/exe";
  // The name may be relative to a working folder that the program has left; the loader remembers the real one.
  std::array<char, PATH_MAX> folder{};
  dlinfo(module, RTLD_DI_ORIGIN, folder.data());
  return folder.data() / name.filename();
}

// Programs and libraries lie right below the prefix, but for Open MPI's names, which have a folder of their own.
std::filesystem::path prefix_above(const std::filesystem::path& folder) {
  const std::filesystem::path parent = folder.parent_path();
  return folder.native().ends_with("/lib/tessera/openmpi") ? parent.parent_path().parent_path() : parent;
}

}  // namespace

const std::string& installation_prefix() {
  static const std::string prefix = to_utf8(prefix_above(std::filesystem::canonical(own_file()).parent_path()));
  return prefix;
}

std::string installed_plugin_folder() { return installation_prefix() + "/lib/tessera"; }

}  // namespace tessera
