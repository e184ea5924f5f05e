tessera_sources(mpi-services
  buffered.cpp
  partitioned.cpp
  probes.cpp
  transfers.cpp
)
