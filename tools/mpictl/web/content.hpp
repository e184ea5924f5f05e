#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace tessera::mpictl::console {

// A file that may be too large to hold, as far as it went when it was measured.
struct Content {
  std::uint64_t size = 0;
  std::function<std::string(std::uint64_t offset, std::size_t count)> read;
};

}  // namespace tessera::mpictl::console
