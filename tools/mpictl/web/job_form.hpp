#pragma once

#include <string>
#include <string_view>

#include "tools/mpictl/web/fields.hpp"

// From the form that starts a job to mpiexec's arguments.
namespace tessera::mpictl::console {

struct JobCommand {
  Words flags;         // mpiexec's, but for -detach
  Words program;       // and its arguments
  std::string report;  // the absolute path of the profile report, if there is to be one

  // From "mpiexec" on.
  Words words() const;
};

// Paths count from `folder`. Throws HttpError.
JobCommand job_command(const Fields& form, const std::string& folder);

// Blanks separate words, and quotes of either kind keep them together. Nothing else is special, not even a backslash,
// since Windows has it in its paths. Throws HttpError.
Words split_arguments(std::string_view text);

// As one would type them into this system's shell. It is only ever shown.
std::string command_line(const Words& words);

}  // namespace tessera::mpictl::console
