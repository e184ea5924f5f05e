#include "mpi/bindings/tools/interface.hpp"

#include <algorithm>
#include <exception>
#include <new>

#include "core/log/log.hpp"
#include "mpi/bindings/arguments/strings.hpp"
#include "mpi/bindings/tools/events.hpp"
#include "mpi/bindings/tools/variables.hpp"

namespace tessera::mpi::bindings {
namespace {

int openings = 0;

}  // namespace

int tool_error_code() {
  try {
    throw;
  } catch (const ToolError& error) {
    return error.code;
  } catch (const std::bad_alloc&) {
    return MPI_T_ERR_MEMORY;
  } catch (const ConfigError& error) {
    // The code alone cannot say what is wrong with a setting.
    log::warning("{}", error.what());
    return openings == 0 ? MPI_T_ERR_CANNOT_INIT : MPI_T_ERR_INVALID;
  } catch (const std::exception&) {
    return MPI_T_ERR_INVALID;
  }
}

void open_tool_interface() {
  catalogue();
  ++openings;
}

void close_tool_interface() {
  if (--openings > 0) return;
  control_handles().all.clear();
  counter_sessions().all.clear();
  event_registrations().all.clear();
}

void require_tool_interface() {
  if (openings == 0) throw ToolError{MPI_T_ERR_NOT_INITIALIZED};
}

void put_tool_text(char* destination, int* length, std::string_view text) {
  if (length == nullptr) return;
  const int needed = static_cast<int>(text.size()) + 1;
  if (destination == nullptr || *length <= 0) {
    *length = needed;
    return;
  }
  put_text(destination, *length, text);
  *length = std::min(*length, needed);
}

std::uintptr_t next_tool_handle() {
  static std::uintptr_t last = 4096;  // past the standard ABI's predefined handles
  return ++last;
}

}  // namespace tessera::mpi::bindings
