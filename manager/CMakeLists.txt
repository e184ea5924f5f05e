# What mpiexec, the agent and smpd all stand on.
add_library(tessera-protocol STATIC)
tessera_sources(tessera-protocol
  io/event_loop.cpp
  io/handle_posix.cpp
  io/handle_windows.cpp
  io/pipes_posix.cpp
  io/pipes_windows.cpp
  io/signals_posix.cpp
  io/signals_windows.cpp
  io/supervisor.cpp
  io/task.cpp
  io/worker.cpp
  os/clock.cpp
  os/console_text_windows.cpp
  os/drives.cpp
  os/drives_posix.cpp
  os/drives_windows.cpp
  os/environment.cpp
  os/folder_check_posix.cpp
  os/folder_check_windows.cpp
  os/power_posix.cpp
  os/power_windows.cpp
  os/process_limits_posix.cpp
  os/process_limits_windows.cpp
  os/program_search.cpp
  os/prompt_posix.cpp
  os/prompt_windows.cpp
  os/system_posix.cpp
  os/system_windows.cpp
  os/terminal_posix.cpp
  os/terminal_windows.cpp
  os/working_folder.cpp
  protocol/frame.cpp
  protocol/job_messages.cpp
  protocol/link.cpp
  protocol/slurm_variables.cpp
  protocol/wire.cpp
)
target_link_libraries(tessera-protocol PUBLIC tessera-core tessera-job-protocol Boost::headers Threads::Threads)
# GCC takes Asio's operator delete for a mismatch wherever it has inlined a coroutine's operator new.
target_compile_options(tessera-protocol PUBLIC $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-mismatched-new-delete>)
if(TESSERA_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Clang 14 cannot compile a coroutine with this check.
  target_compile_options(tessera-protocol PUBLIC -fno-sanitize=function)
endif()

add_subdirectory(net)
add_subdirectory(logs)
add_subdirectory(agent)
add_subdirectory(mpiexec)
add_subdirectory(cluster)
add_subdirectory(smpd)
