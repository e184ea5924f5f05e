#pragma once

#include <cstddef>

#include "manager/io/handle.hpp"

// Ways to talk to a child. All throw std::system_error, and a child inherits only what its spawn request names.
namespace tessera::manager {

struct PipeEnds {
  Handle ours;    // fit for the event loop
  Handle theirs;  // fit for any program
};

PipeEnds pipe_to_child();
PipeEnds pipe_from_child();
PipeEnds duplex_pipe();
// Like pipe_to_child, but our end is for another child to write to.
PipeEnds pipe_between_children();
// A terminal if one can be had, and otherwise a pipe.
PipeEnds terminal_from_child();
Handle empty_input();

// This process's stdin and stdout, for the event loop.
Handle standard_input_pipe();
Handle standard_output_pipe();

// Enough for all that a process opens besides what it has counted.
inline constexpr std::size_t kSpareHandles = 256;

// Raises this process's limit on open handles, which its children inherit, as far towards `wanted` as it may. Returns
// the limit.
std::size_t allow_handles(std::size_t wanted);

}  // namespace tessera::manager
