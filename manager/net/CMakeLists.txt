# TCP connections and local endpoints, without any protocol.
add_library(tessera-net STATIC)
tessera_sources(tessera-net
  interfaces_posix.cpp
  interfaces_windows.cpp
  local_endpoint_posix.cpp
  local_endpoint_windows.cpp
  network.cpp
  silence.cpp
  tcp_options_posix.cpp
  tcp_options_windows.cpp
)
target_link_libraries(tessera-net PUBLIC tessera-protocol)
