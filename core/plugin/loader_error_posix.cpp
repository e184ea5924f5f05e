#include "core/plugin/loader_error.hpp"

#include <dlfcn.h>

namespace tessera {

// Boost has taken dlerror's text and thrown it away, so the loader is asked again.
std::string loader_error(const std::filesystem::path& library, std::error_code reported) {
  return dlopen(library.c_str(), RTLD_NOW) == nullptr ? dlerror() : reported.message();
}

}  // namespace tessera
