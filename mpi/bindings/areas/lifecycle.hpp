// The odd arguments of the calls that start MPI, and of those that give out or take names.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mpi/bindings/calls/wrapper.hpp"
#include "mpi/diagnostics/monitor.hpp"
#include "mpi/services/startup.hpp"

namespace tessera::mpi::bindings {

inline std::vector<std::string> command_line(int argc, const char* const* argv) {
  return argv == nullptr ? std::vector<std::string>() : to_texts(argv, argc, "argv");
}

inline void start_monitored_world(const std::vector<std::string>& command_line, ThreadLevel level) {
  start_world(command_line, level, monitor_for(level));
}

inline Ref<Session> open_monitored_session(ErrorHandler& handler, ThreadLevel level) {
  return open_session(handler, level, monitor_for(level));
}

inline void put_sized_text(char* destination, int& length, std::string_view text, const char* name) {
  if (length > 0) require_pointer(destination, name);
  put_text(destination, std::exchange(length, static_cast<int>(text.size()) + 1), text);
}

inline ErrorHandler* handler_or_null(MPI_Errhandler handle) { return errhandler_handles.find<ErrorHandler>(handle); }

// Too long a name is cut short, and spaces at its end do not count.
inline std::string_view object_name(std::string_view given) {
  const std::string_view name = given.substr(0, MPI_MAX_OBJECT_NAME - 1);
  return name.substr(0, name.find_last_not_of(' ') + 1);
}

}  // namespace tessera::mpi::bindings
