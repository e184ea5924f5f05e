tessera_builtin_plugin(transport-tcp
  connect/address.cpp
  connect/connector.cpp
  connect/handshake.cpp
  connect/interfaces.cpp
  connect/listener.cpp
  link.cpp
  os/backlog_guard_posix.cpp
  os/interfaces_posix.cpp
  os/interfaces_windows.cpp
  os/network.cpp
  os/poller_posix.cpp
  os/poller_windows.cpp
  os/socket_posix.cpp
  os/socket_windows.cpp
  os/splicer_posix.cpp
  records/reader.cpp
  transport.cpp
)
target_include_directories(transport-tcp PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(transport-tcp PRIVATE Boost::headers Sodium::sodium)
# Asio hands each connected socket over, which it cannot do once the socket belongs to a completion port.
target_compile_definitions(transport-tcp PRIVATE BOOST_ASIO_DISABLE_IOCP)

# What reads from the network, and what that needs in order to link.
set(parsers connect/address.cpp connect/handshake.cpp os/network.cpp os/poller_posix.cpp os/socket_posix.cpp
            records/reader.cpp)
list(TRANSFORM parsers PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_target_properties(transport-tcp PROPERTIES FUZZED_SOURCES "${parsers}")
