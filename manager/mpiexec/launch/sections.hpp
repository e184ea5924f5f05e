#pragma once

#include <string>
#include <vector>

#include "manager/mpiexec/cli/options.hpp"

namespace tessera::manager {

// Ranks that run the same command.
struct Section {
  Command command;
  int count = 0;            // 0: as many as there are slots; or kFreeSlots
  std::vector<Host> hosts;  // none: the job's
};

// What the first world is to run.
std::vector<Section> sections_from_options(const Options& options, const Settings& settings);

// What any of the sections passes on of this process's environment.
std::vector<Variable> variables_passed_on(const std::vector<Section>& sections, const Settings& settings);

// `path` as seen from `base`. A path that is absolute on either system stays as typed.
std::string from_folder(const std::string& base, const std::string& path);

}  // namespace tessera::manager
