// Linux only. A process that is hidden from this one, or that ends meanwhile, is left out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tessera {

// This process's, from its parent on.
std::vector<std::int64_t> ancestors();
std::vector<std::int64_t> descendants();

// The text of /proc/PROCESS/NAME, or as much as could be read.
std::string process_file(std::int64_t process, std::string_view name);

}  // namespace tessera
