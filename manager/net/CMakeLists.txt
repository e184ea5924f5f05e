# TCP connections and local endpoints, without any protocol.
add_library(tessera-net STATIC)
tessera_sources(tessera-net
  liveness.cpp
  local_endpoint_posix.cpp
  local_endpoint_windows.cpp
  network.cpp
  tcp_options_posix.cpp
  tcp_options_windows.cpp
)
target_link_libraries(tessera-net PUBLIC tessera-protocol)
