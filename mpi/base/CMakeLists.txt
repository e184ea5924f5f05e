tessera_mpi_layer(base
  buffer.cpp
  copy/copy.cpp
  error.cpp
  huge_pages.cpp
  huge_pages_posix.cpp
  huge_pages_windows.cpp
)
