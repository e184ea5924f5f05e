tessera_sources(mpi-services
  cartesian.cpp
  dimensions.cpp
  distributed_graph.cpp
  graph.cpp
  placement.cpp
)
