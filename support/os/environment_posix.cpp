#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "support/os/environment.hpp"

namespace tessera {

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

std::vector<Variable> environment_variables() {
  std::vector<Variable> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
      variables.push_back({std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))});
    }
  }
  return variables;
}

std::optional<std::string> home_folder() { return environment_variable("HOME"); }

}  // namespace tessera
