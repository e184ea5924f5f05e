#include "manager/os/clock.hpp"

#include <array>

namespace tessera::manager {

std::string local_time_text(std::time_t time) {
  std::array<char, 32> text{};
  if (const std::tm* parts = std::localtime(&time)) std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S", parts);
  return text.data();
}

}  // namespace tessera::manager
