add_library(tessera-agent-code STATIC)
tessera_sources(tessera-agent-code
  agent.cpp
  binding/binding.cpp
  binding/topology.cpp
  binding/topology_posix.cpp
  binding/topology_windows.cpp
  heartbeat_relay.cpp
  local_world.cpp
  lone_programs_posix.cpp
  lone_programs_windows.cpp
  pmi_recovery_posix.cpp
  pmi_recovery_windows.cpp
  program.cpp
  program_loading_posix.cpp
  program_loading_windows.cpp
  rank.cpp
  recorder.cpp
  stage.cpp
)
target_link_libraries(tessera-agent-code PUBLIC tessera-cluster)

if(NOT WIN32)
  find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
  find_library(HWLOC_LIBRARY hwloc REQUIRED)
  target_include_directories(tessera-agent-code SYSTEM PRIVATE ${HWLOC_INCLUDE_DIR})
  target_link_libraries(tessera-agent-code PRIVATE ${HWLOC_LIBRARY})
endif()
