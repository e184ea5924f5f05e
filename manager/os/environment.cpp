#include "manager/os/environment.hpp"

#include <utility>

#include "manager/os/system.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

std::string key_of(std::string_view name) { return kOnWindows ? upper_case(name) : std::string(name); }

}  // namespace

void Environment::set(const std::string& name, std::string value) {
  variables_[key_of(name)] = {name, std::move(value)};
}

void Environment::erase(std::string_view name) { variables_.erase(key_of(name)); }

std::optional<std::string> Environment::find(std::string_view name) const {
  const auto found = variables_.find(key_of(name));
  return found != variables_.end() ? std::optional(found->second.value) : std::nullopt;
}

std::vector<std::string> Environment::entries() const {
  std::vector<std::string> entries;
  entries.reserve(variables_.size());
  for (const auto& [key, variable] : variables_) entries.push_back(variable.name + '=' + variable.value);
  return entries;
}

Environment environment_from(const std::vector<Variable>& variables) {
  Environment environment;
  for (const Variable& variable : variables) environment.set(variable.name, variable.value);
  return environment;
}

}  // namespace tessera::manager
