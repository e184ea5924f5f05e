# How mpiexec, mpictl and smpd talk to managers, and mpiexec to its agents on other nodes.
add_library(tessera-cluster STATIC)
tessera_sources(tessera-cluster
  agent_stream.cpp
  authenticator.cpp
  channel.cpp
  cipher.cpp
  client.cpp
  cluster.cpp
  connection_limit.cpp
  job_endpoint.cpp
  job_json.cpp
  job_summary.cpp
  munge_posix.cpp
  munge_windows.cpp
  registration.cpp
  resumable_stream.cpp
  skipped_nodes.cpp
  stream_keys.cpp
  stream_window.cpp
  streams.cpp
  throttle.cpp
  tunnel.cpp
)
target_link_libraries(tessera-cluster PUBLIC tessera-net PRIVATE tessera-json Sodium::sodium ${CMAKE_DL_LIBS})
