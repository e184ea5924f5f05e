# How mpiexec, mpictl and smpd talk to managers.
add_library(tessera-cluster STATIC)
tessera_sources(tessera-cluster
  authenticator.cpp
  channel.cpp
  cipher.cpp
  client.cpp
  cluster.cpp
  job_endpoint.cpp
  liveness.cpp
  local_endpoint_posix.cpp
  local_endpoint_windows.cpp
  network.cpp
  prompt_posix.cpp
  prompt_windows.cpp
  task.cpp
  tcp_options_posix.cpp
  tcp_options_windows.cpp
  throttle.cpp
  tunnel.cpp
)
target_link_libraries(tessera-cluster PUBLIC tessera-protocol PRIVATE Sodium::sodium)
