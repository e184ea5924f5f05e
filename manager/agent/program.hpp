#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "manager/protocol/job_messages.hpp"

namespace tessera::manager {

class Stage;

inline constexpr int kMissingProgramStatus = 127;

// Variables by name. On Windows, letter case makes no difference to a name.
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

// A section's command as it applies to this node.
struct Program {
  std::string file;
  std::vector<std::string> arguments;  // from argv[0]
  std::string folder;
  Environment environment;
  std::optional<Problem> problem;
};

Program resolve_program(const Command& command, const Prepare& world, const Stage& stage);

class ProgramError : public std::runtime_error {
 public:
  explicit ProgramError(const Problem& problem) : std::runtime_error(problem.text), status_(problem.status) {}
  int status() const { return status_; }

 private:
  int status_;
};

// The file that `name` stands for, for this process. Throws ProgramError if there is none to run.
std::string find_own_program(const std::string& name, const std::vector<std::string>& search_path = {});

// What `command` gives its ranks on a node whose agent has the variables `own`.
Environment rank_environment(const Command& command, const Prepare& world, const std::vector<Variable>& own);

}  // namespace tessera::manager
