tessera_sources(mpi-services
  catalogue.cpp
)
