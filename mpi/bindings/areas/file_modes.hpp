// Microsoft MPI has one more access mode, which hides a new file.
#pragma once

#include <mpi.h>

#include <string_view>

#include "mpi/services/files/file.hpp"

namespace tessera::mpi::bindings {

#ifdef MSMPI_MODE_HIDDEN
inline constexpr int kHiddenMode = MSMPI_MODE_HIDDEN;
void hide_file(std::string_view name);
#else
inline constexpr int kHiddenMode = 0;
inline void hide_file(std::string_view /*name*/) {}
#endif

inline Ref<File> hidden_if_asked(Ref<File> file, std::string_view name, int mode) {
  if ((mode & kHiddenMode) != 0 && (mode & MPI_MODE_CREATE) != 0) hide_file(name);
  return file;
}

}  // namespace tessera::mpi::bindings
