tessera_builtin_plugin(transport-tcp
  backlog_guard_posix.cpp
  card.cpp
  dial.cpp
  handshake.cpp
  interfaces.cpp
  interfaces_posix.cpp
  interfaces_windows.cpp
  link.cpp
  network.cpp
  page_lender_posix.cpp
  poller_posix.cpp
  poller_windows.cpp
  reader.cpp
  reception.cpp
  socket_posix.cpp
  socket_windows.cpp
  transport.cpp
)
set(parsers card.cpp handshake.cpp network.cpp poller_posix.cpp reader.cpp socket_posix.cpp)
list(TRANSFORM parsers PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_target_properties(transport-tcp PROPERTIES FUZZED_SOURCES "${parsers}")
target_link_libraries(transport-tcp PRIVATE Boost::headers Sodium::sodium)
# Asio hands each connected socket over, which it cannot do once the socket belongs to a completion port.
target_compile_definitions(transport-tcp PRIVATE BOOST_ASIO_DISABLE_IOCP)
