add_library(tcp-records STATIC)
tessera_sources(tcp-records
  records/aes_posix.cpp
  records/aes_windows.cpp
  records/chacha.cpp
  records/cipher.cpp
  records/record.cpp
)
target_include_directories(tcp-records PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tcp-records PUBLIC tessera-plugin-api Sodium::sodium $<TARGET_NAME_IF_EXISTS:Gcrypt::gcrypt>)

# What reads from the network, and what that needs in order to link.
set(parsers
  connect/address.cpp
  connect/handshake.cpp
  framing/reader.cpp
  os/network.cpp
  os/poller_posix.cpp
  os/socket_posix.cpp
)
tessera_builtin_plugin(transport-tcp
  ${parsers}
  connect/connector.cpp
  connect/interfaces.cpp
  connect/listener.cpp
  connect/protection.cpp
  connect/rails.cpp
  link.cpp
  link_table.cpp
  options.cpp
  os/interfaces_posix.cpp
  os/interfaces_windows.cpp
  os/poller_windows.cpp
  os/socket_windows.cpp
  os/splicer_posix.cpp
  os/thread_posix.cpp
  os/thread_windows.cpp
  progress_thread.cpp
  streams/local_stream.cpp
  streams/remote_stream.cpp
  transport.cpp
)
target_link_libraries(transport-tcp PRIVATE Boost::headers tcp-records)
# Asio hands each connected socket over, which it cannot do once the socket belongs to a completion port.
target_compile_definitions(transport-tcp PRIVATE BOOST_ASIO_DISABLE_IOCP)

list(TRANSFORM parsers PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_target_properties(transport-tcp PROPERTIES FUZZED_SOURCES "${parsers}")
