#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <system_error>

// This process's own stdin, stdout and stderr. They are shared with other processes and may be of any kind, so they
// are never made non-blocking: threads call these and wait.
namespace tessera::manager {

enum class Stream : unsigned char { output, error };

// Opens those of the three that are closed, so that nothing else takes their place. Call it first.
void reserve_standard_streams();

// 0 at the end. In a shell's background, it waits to be brought to the foreground.
std::size_t read_standard_input(std::span<char> buffer);
// Writes all. A reader that has gone gives std::errc::broken_pipe.
std::error_code write_standard(Stream stream, std::string_view bytes);

bool is_terminal(Stream stream);
// Whether stdout and stderr lead to one place.
bool standard_streams_are_joined();

}  // namespace tessera::manager
