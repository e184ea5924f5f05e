# How mpiexec, mpictl and smpd talk to managers.
add_library(tessera-cluster STATIC)
tessera_sources(tessera-cluster
  authenticator.cpp
  channel.cpp
  cipher.cpp
  client.cpp
  cluster.cpp
  job_endpoint.cpp
  throttle.cpp
  tunnel.cpp
)
target_link_libraries(tessera-cluster PUBLIC tessera-net PRIVATE Sodium::sodium)
