# What mpiexec, the agent and smpd all stand on.
add_library(tessera-protocol STATIC)
tessera_sources(tessera-protocol
  io/drives.cpp
  io/drives_posix.cpp
  io/drives_windows.cpp
  io/keeper.cpp
  io/process_limits_posix.cpp
  io/process_limits_windows.cpp
  io/worker.cpp
  protocol/job_messages.cpp
  io/signals_posix.cpp
  io/signals_windows.cpp
  io/system_posix.cpp
  io/system_windows.cpp
  io/terminal_posix.cpp
  io/terminal_windows.cpp
  io/event_loop.cpp
  io/handle_posix.cpp
  io/handle_windows.cpp
  io/pipes_posix.cpp
  io/pipes_windows.cpp
  protocol/frame.cpp protocol/link.cpp protocol/wire.cpp)
target_link_libraries(tessera-protocol PUBLIC tessera-core tessera-job-protocol Boost::headers Threads::Threads)
if(TESSERA_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Clang 14 cannot compile a coroutine with this check.
  target_compile_options(tessera-protocol PUBLIC -fno-sanitize=function)
endif()

add_subdirectory(agent)
add_subdirectory(mpiexec)
add_subdirectory(cluster)
add_subdirectory(smpd)
