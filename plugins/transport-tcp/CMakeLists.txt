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
target_link_libraries(transport-tcp PRIVATE Boost::headers Sodium::sodium)
# Asio hands each connected socket over, which it cannot do once the socket belongs to a completion port.
target_compile_definitions(transport-tcp PRIVATE BOOST_ASIO_DISABLE_IOCP)
