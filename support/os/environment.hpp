#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tessera {

struct Variable {
  std::string name;
  std::string value;
};

// Both give UTF-8 on every system.
std::optional<std::string> environment_variable(const char* name);
std::vector<Variable> environment_variables();

std::optional<std::string> home_folder();

}  // namespace tessera
