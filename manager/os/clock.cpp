#include "manager/os/clock.hpp"

#include <array>
#include <ctime>

namespace tessera::manager {

std::string local_time_text() {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S", std::localtime(&now));
  return text.data();
}

}  // namespace tessera::manager
