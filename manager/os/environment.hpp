#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/os/environment.hpp"

namespace tessera::manager {

// A child's variables, by name. On Windows, letter case makes no difference to a name.
class Environment {
 public:
  void set(const std::string& name, std::string value);
  void erase(std::string_view name);
  std::optional<std::string> find(std::string_view name) const;
  // Each as NAME=VALUE.
  std::vector<std::string> entries() const;

 private:
  std::map<std::string, Variable> variables_;
};

// Of two variables with one name, the later wins.
Environment environment_from(const std::vector<Variable>& variables);

}  // namespace tessera::manager
