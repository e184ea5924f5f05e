tessera_sources(mpi-services
  access.cpp
  agreement.cpp
  collective_buffer.cpp
  file.cpp
  independent_io.cpp
  representation.cpp
  shared_pointer.cpp
  system/consistency.cpp
  system/lock_folder.cpp
  system/system_file_posix.cpp
  system/system_file_windows.cpp
  two_phase_io.cpp
  view.cpp
)
if(WIN32)
  target_link_libraries(mpi-services PUBLIC ntdll)
endif()
