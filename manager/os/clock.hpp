#pragma once

#include <ctime>
#include <string>

namespace tessera::manager {

// "2025-03-01 14:07:59"
std::string local_time_text(std::time_t time = std::time(nullptr));

}  // namespace tessera::manager
