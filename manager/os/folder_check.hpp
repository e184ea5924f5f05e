#pragma once

#include <string>
#include <system_error>

namespace tessera::manager {

// Why a process of this user's cannot work there, or nothing.
std::error_code check_folder(const std::string& folder);

}  // namespace tessera::manager
