#include "core/plugin/loader_error.hpp"

namespace tessera {

std::string loader_error(const std::filesystem::path& /*library*/, std::error_code reported) {
  return reported.message();
}

}  // namespace tessera
