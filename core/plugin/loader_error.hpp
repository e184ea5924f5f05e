#pragma once

#include <filesystem>
#include <string>
#include <system_error>

namespace tessera {

// Why Boost.DLL has just failed to load that library, in the loader's own words.
std::string loader_error(const std::filesystem::path& library, std::error_code reported);

}  // namespace tessera
