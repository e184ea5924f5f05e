tessera_sources(mpi-services
  hardware.cpp
  hardware_posix.cpp
  hardware_windows.cpp
  process_sets.cpp
  prompt_output_posix.cpp
)
