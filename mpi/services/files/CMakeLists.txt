tessera_sources(mpi-services
  access.cpp
  agreement.cpp
  consistency.cpp
  file.cpp
  gathered_window.cpp
  lock_folder.cpp
  representation.cpp
  shared_pointer.cpp
  system_file_posix.cpp
  system_file_windows.cpp
  transfer_alone.cpp
  transfer_together.cpp
  view.cpp
)
if(WIN32)
  target_link_libraries(mpi-services PUBLIC ntdll)
endif()
