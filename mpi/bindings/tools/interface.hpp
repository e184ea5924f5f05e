// What all of the tool interface shares. Its calls give their own error codes, and tell no error handler.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include "mpi/services/tools/catalogue.hpp"

namespace tessera::mpi::bindings {

struct ToolError {
  int code;
};

// Within a catch block.
[[gnu::cold]] int tool_error_code();

void open_tool_interface();
void close_tool_interface();
void require_tool_interface();

inline tools::Catalogue& catalogue() { return tools::Catalogue::get(); }

template <class List>
auto& entry_at(List& list, int index) {
  if (index < 0 || static_cast<std::size_t>(index) >= list.size()) throw ToolError{MPI_T_ERR_INVALID_INDEX};
  return list[static_cast<std::size_t>(index)];
}

template <class List>
int index_named(const List& list, std::string_view name) {
  for (std::size_t index = 0; index < list.size(); ++index) {
    if (list[index].name == name) return static_cast<int>(index);
  }
  throw ToolError{MPI_T_ERR_INVALID_NAME};
}

// `length` comes in as the room, and goes out as the length with its terminator. Either pointer may be null.
void put_tool_text(char* destination, int* length, std::string_view text);

// No number is used twice, so a stale handle is caught.
std::uintptr_t next_tool_handle();

template <class Handle, class T, int kErrorCode = MPI_T_ERR_INVALID_HANDLE>
struct ToolHandles {
  Handle add(T value) {
    const auto handle = reinterpret_cast<Handle>(next_tool_handle());  // NOLINT(performance-no-int-to-ptr)
    all.emplace(handle, std::move(value));
    return handle;
  }

  T& at(Handle handle) {
    const auto found = all.find(handle);
    if (found == all.end()) throw ToolError{kErrorCode};
    return found->second;
  }

  void free(Handle& handle) {
    at(handle);
    all.erase(std::exchange(handle, nullptr));
  }

  std::map<Handle, T> all;
};

}  // namespace tessera::mpi::bindings
