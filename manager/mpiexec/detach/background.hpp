#pragma once

#include <optional>
#include <string>
#include <vector>

#include "manager/io/handle.hpp"

// A second mpiexec, which has no terminal and holds nothing that the first one's callers wait for. Linux forks it.
// Windows starts the program again, and tells it through a pipe what the first one knows.
namespace tessera::manager {

// What the second process has from the first.
struct Inheritance {
  Handle caller;         // for release_first_process
  std::string handover;  // on Windows
};

struct Departure {
  std::optional<Inheritance> inheritance;  // only in the second process
  std::optional<int> status;               // in the first, if the second has ended without releasing it
};

// Call it before any thread starts. In the first process it returns when the second has released it or has ended.
Departure start_second_process(const Handle& input, const Handle& output, const std::string& handover);

// Nothing unless `words` are those with which Windows' second process is started.
std::optional<Inheritance> inheritance_in(const std::vector<std::string>& words);

// False if it has gone.
bool release_first_process(Handle caller);

struct StandardInput {
  Handle own_copy;  // of a file, with a position of its own; or of a pipe
  bool is_file = false;
  bool has_bytes_waiting = false;  // in a pipe
};

// No copy is made of a terminal, a socket or the like.
StandardInput examine_standard_input();

}  // namespace tessera::manager
